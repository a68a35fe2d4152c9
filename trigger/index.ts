// The package's entry. It loads no task, and so no PDF, image or OCR code.
export type { Client } from "../db/connection/clients.js";
export type { Database, Queryable, Transaction } from "../db/connection/connect.js";
export { isDatabaseOutage, LedgerMismatchError } from "../db/connection/errors.js";
export { type AttemptError, type Disposition, eventSchema, type ItemEvent } from "../db/ledger/event.js";
export type { Child } from "../db/ledger/functions/record-progress.js";
export type { NewItem } from "../db/ledger/functions/start-items.js";
export type { Column, ExistingRows, Mirror } from "../db/ledger/mirror.js";
export type { Policy } from "../db/ledger/policy.js";
export { CHILD_GROUPS, type ChildGroup, type ChildrenPage } from "../db/ledger/reads/children.js";
export type { ItemsPage, ItemWithSteps, Scope } from "../db/ledger/reads/item.js";
export type { Selection } from "../db/ledger/reads/selection.js";
export { events } from "../db/ledger/schema/events.js";
export { type Item, type ItemStatus, items } from "../db/ledger/schema/items.js";
export { type Step, type StepState, steps } from "../db/ledger/schema/steps.js";
export { type Settings, settingsSchema } from "../db/ledger/settings.js";
export type { Info, StepSpec } from "../db/ledger/step-spec.js";
export { createItemHooks, type ItemHooks, type ItemHooksOptions, itemFailureHooks } from "./item-failure.js";
export { type ConnectOptions, connect, disconnect } from "./library/connection.js";
export { database } from "./library/database.js";
export { dispatch } from "./library/engine/dispatch.js";
export { createReaperTask, prune, type ReaperOptions } from "./library/engine/reaper.js";
export { type SweepReport, sweep } from "./library/engine/sweep.js";
export {
  classifyFailure,
  type Failure,
  isPermanentFailure,
  REASONS,
  type Reason,
  StepError,
} from "./library/failures.js";
export {
  type ActionOptions,
  cancelItem,
  cancelReprocess,
  claimFailedRetry,
  deleteItem,
  deleteItems,
  dismissItem,
  expediteItem,
  reprocessItem,
  restartItem,
  type StartOptions,
  startBackgroundStep,
  startItem,
  startItems,
} from "./library/items/actions.js";
export { followItem } from "./library/items/follow.js";
export { getHealth, giveUpHold, type Health, healthSchema, tryHeldNow } from "./library/items/health.js";
export { countChildren, getItem, inSnapshot, listChildren, listEvents, listItems } from "./library/items/reads.js";
export {
  type BulkOptions,
  dismiss,
  type FirstSteps,
  reprocess,
  requeue,
  type Skipped,
} from "./library/items/requeue.js";
export { getSettings, InvalidSettingsError, setSettings } from "./library/items/settings.js";
export { forgetObserver, migrate, mirrorStatus } from "./library/items/setup.js";
export {
  type ItemHandle,
  type ItemTriggerOptions,
  recordTriggers,
  type TriggerRecord,
} from "./library/items/trigger.js";
export { log } from "./library/log.js";
export { registerObservers } from "./library/observers/observer-tasks.js";
export { logObserver, type Observer } from "./library/observers/observers.js";
export { webhookObserver } from "./library/observers/webhook-observer.js";
export { defineStep, type InputSchema, type StepDefinition } from "./library/run/define-step.js";
export type { EnqueueOptions } from "./library/run/enqueue-options.js";
export type { PlainOptions } from "./library/run/plain-task.js";
export { currentStep, type Outcome, type RunningStep, type Write } from "./library/run/running-step.js";
