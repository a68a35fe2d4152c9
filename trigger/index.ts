// The package's entry. It loads no task, and so no PDF, image or OCR code.
export type { Client } from "../db/clients.js";
export type { Database, Queryable, Transaction } from "../db/connect.js";
export { isDatabaseOutage, LedgerMismatchError } from "../db/errors.js";
export { type AttemptError, type Disposition, eventSchema, type ItemEvent } from "../db/ledger/event.js";
export type { Child } from "../db/ledger/functions/record-progress.js";
export type { NewItem } from "../db/ledger/functions/start-items.js";
export type { Column, Mirror } from "../db/ledger/mirror.js";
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
} from "./lifecycle/actions.js";
export { type ConnectOptions, connect, database, disconnect } from "./lifecycle/connection.js";
export { defineStep, type InputSchema, type StepDefinition } from "./lifecycle/define-step.js";
export { dispatch } from "./lifecycle/dispatch.js";
export type { EnqueueOptions } from "./lifecycle/enqueue-options.js";
export {
  classifyFailure,
  type Failure,
  isPermanentFailure,
  REASONS,
  type Reason,
  StepError,
} from "./lifecycle/failures.js";
export { followItem } from "./lifecycle/follow.js";
export { getHealth, giveUpHold, type Health, healthSchema, tryHeldNow } from "./lifecycle/health.js";
export { log } from "./lifecycle/log.js";
export { registerObservers } from "./lifecycle/observer-tasks.js";
export { logObserver, type Observer } from "./lifecycle/observers.js";
export type { ItemTriggerOptions, PlainOptions } from "./lifecycle/plain-task.js";
export { countChildren, getItem, inSnapshot, listChildren, listEvents, listItems } from "./lifecycle/reads.js";
export { createReaperTask, prune, type ReaperOptions } from "./lifecycle/reaper.js";
export { type BulkOptions, dismiss, type FirstSteps, reprocess, requeue, type Skipped } from "./lifecycle/requeue.js";
export { currentStep, type Outcome, type RunningStep, type Write } from "./lifecycle/running-step.js";
export { getSettings, InvalidSettingsError, setSettings } from "./lifecycle/settings.js";
export { forgetObserver, migrate, mirrorStatus } from "./lifecycle/setup.js";
export { type SweepReport, sweep } from "./lifecycle/sweep.js";
export { webhookObserver } from "./lifecycle/webhook-observer.js";
