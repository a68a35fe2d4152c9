// Every SQL function of the ledger. Migrating replaces them all, so no migration holds a copy.
import { cancelItem, cancelReprocess, deleteItems } from "./cancel-item.js";
import { claimWork, recordRuns, surveyWork } from "./claim-work.js";
import { createSteps } from "./create-steps.js";
import { claimDeliveries, forgetObserver, settleDeliveries, subscribe } from "./deliveries.js";
import { dispatchAgain } from "./dispatch-again.js";
import { failStep } from "./fail-step.js";
import { expediteItem, fillWindow } from "./fill-window.js";
import { finishStep } from "./finish-step.js";
import { endHold, holds, noteSuccess } from "./holds.js";
import { checkMirrors, mirrors } from "./mirrors.js";
import { enrolRun, triggerStep } from "./plain-steps.js";
import { recordEvents } from "./record-events.js";
import { addChildren, recordProgress } from "./record-progress.js";
import { dismissFailures, dismissSteps, requeueSteps, retryItem } from "./requeue-steps.js";
import { lockItems, run } from "./run.js";
import { readLedger, saveSettings } from "./save-settings.js";
import { scheduleRetry } from "./schedule-retry.js";
import { startAttempt } from "./start-attempt.js";
import { startItems } from "./start-items.js";
import { reprocessItems, restartItem, startSideSteps } from "./start-over.js";
import {
  claimLookups,
  endFrozenTransitions,
  pruneHistory,
  recordSweep,
  resetEngine,
  showAwaitingDeploy,
} from "./sweep.js";

/** What several transitions are built from. */
const PARTS = [createSteps, subscribe, fillWindow, holds, mirrors, recordEvents, run];

const TRANSITIONS = [
  cancelItem,
  cancelReprocess,
  deleteItems,
  claimWork,
  recordRuns,
  surveyWork,
  claimDeliveries,
  settleDeliveries,
  forgetObserver,
  dispatchAgain,
  failStep,
  expediteItem,
  finishStep,
  endHold,
  noteSuccess,
  recordProgress,
  addChildren,
  retryItem,
  requeueSteps,
  dismissFailures,
  dismissSteps,
  lockItems,
  saveSettings,
  readLedger,
  scheduleRetry,
  startAttempt,
  startItems,
  triggerStep,
  enrolRun,
  checkMirrors,
  restartItem,
  reprocessItems,
  startSideSteps,
  claimLookups,
  showAwaitingDeploy,
  recordSweep,
  endFrozenTransitions,
  resetEngine,
  pruneHistory,
];

export const FUNCTIONS = [...PARTS, ...TRANSITIONS.map(({ sql }) => sql)].join("\n");
