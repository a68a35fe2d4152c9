// The package's entry. It loads no task, and so no PDF, image or OCR code.
export type { Database, Queryable, Transaction } from "../db/connect.js";
export type { Disposition } from "../db/disposition.js";
export { isDatabaseOutage, LedgerMismatchError } from "../db/errors.js";
export { eventSchema, type ItemEvent } from "../db/event.js";
export type { NewItem } from "../db/items/start.js";
export { events } from "../db/ledger/schema/events.js";
export { type Item, type ItemStatus, items } from "../db/ledger/schema/items.js";
export { type Step, type StepState, steps } from "../db/ledger/schema/steps.js";
export type { Mirror } from "../db/mirror-status.js";
export type { Policy } from "../db/policy.js";
export { CHILD_GROUPS, type ChildGroup, type ChildrenPage } from "../db/reads/children.js";
export type { ItemWithSteps, Scope } from "../db/reads/item.js";
export type { Selection } from "../db/reads/selection.js";
export { type Settings, settingsSchema } from "../db/settings.js";
export type { Info, StepSpec } from "../db/step-spec.js";
export type { Child } from "../db/steps/add-children.js";
export { itemFailureHooks } from "./item-failure.js";
export {
  type ActionOptions,
  cancelItem,
  claimFailedRetry,
  deleteItem,
  deleteItems,
  expediteItem,
  reprocessItem,
  restartItem,
  startBackgroundStep,
} from "./lifecycle/actions.js";
export { type ConnectOptions, connect, database, disconnect } from "./lifecycle/connection.js";
export { defineStep, type EnqueueOptions, type StepDefinition } from "./lifecycle/define-step.js";
export { dispatch } from "./lifecycle/dispatch.js";
export {
  classifyFailure,
  type Failure,
  isPermanentFailure,
  REASONS,
  type Reason,
  StepError,
} from "./lifecycle/failures.js";
export { getHealth, type Health, healthSchema } from "./lifecycle/health.js";
export { log } from "./lifecycle/log.js";
export { logObserver } from "./lifecycle/log-observer.js";
export { type Observer, registerObservers } from "./lifecycle/observers.js";
export { prune } from "./lifecycle/prune.js";
export { countChildren, getItem, inSnapshot, listChildren, listEvents } from "./lifecycle/reads.js";
export { createReaperTask, type ReaperOptions } from "./lifecycle/reaper.js";
export { type BulkOptions, reprocess, requeue, type Skipped } from "./lifecycle/requeue.js";
export type { Outcome, RunningStep, Write } from "./lifecycle/running-step.js";
export { getSettings, InvalidSettingsError, setSettings } from "./lifecycle/settings.js";
export { forgetObserver, migrate, mirrorStatus } from "./lifecycle/setup.js";
export { type StartOptions, startItem, startItems } from "./lifecycle/start-items.js";
export { type SweepReport, sweep } from "./lifecycle/sweep.js";
export { webhookObserver } from "./lifecycle/webhook-observer.js";
