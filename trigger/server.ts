// The entry for Intake's own server and command line. It is not part of the package's API.

export { connection, setEngine } from "./library/connection.js";
export { dispatchAfterCommit, dispatchAndSurvey, followUp } from "./library/engine/dispatch.js";
export { EngineLink, identifyEngine, REAPER_ID } from "./library/engine/engine.js";
export { readPrivateAuthorities } from "./library/engine/private-authority.js";
export {
  checkRun,
  checkRunningSteps,
  setWatched,
  sweepForServer,
  switchEngine,
  takeBackSteps,
} from "./library/engine/sweep.js";
export { withLockedItems } from "./library/items/actions.js";
export { hasFullDisk, noteDiskFull } from "./library/items/health.js";
export { hideSecrets } from "./library/log.js";
export { OBSERVER_TASK_PREFIX } from "./library/observers/observer-tasks.js";
export { ownObservers } from "./library/observers/observers.js";
export { signerFor } from "./library/observers/webhook-secret.js";
