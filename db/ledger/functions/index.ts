// Every SQL function of the ledger. Migrating replaces them all, so no migration holds a copy.
import { createHash } from "node:crypto";
import { swapBreakers } from "./breakers.js";
import { cancelItem, cancelReprocess, deleteItems } from "./cancel-item.js";
import { claimWork, recordAnswers } from "./claim-work.js";
import { createSteps } from "./create-steps.js";
import { claimDeliveries } from "./deliveries.js";
import { failStep, retryStep } from "./fail-step.js";
import { finishStep } from "./finish-step.js";
import { expediteItem, lines } from "./lines.js";
import { claimLookups, planNextLook, recordStandstill } from "./looks.js";
import { checkMirrors, mirrors } from "./mirrors.js";
import { enrolRun, triggerSteps } from "./plain-steps.js";
import { recordEvents } from "./record-events.js";
import { recordProgress } from "./record-progress.js";
import { dismissFailures, requeueSteps } from "./requeue-steps.js";
import { callByName, ENTRIES, lockItems, run, types } from "./run.js";
import { saveSettings } from "./settings.js";
import { startAttempt } from "./start-attempt.js";
import { startItems } from "./start-items.js";
import { reprocessItems, restartItem, startSideSteps } from "./start-over.js";
import { pruneHistory, recordSweep, resetEngine } from "./sweep.js";

/** What several transitions are built from. */
const PARTS = [types, run, createSteps, recordEvents, lines, claimWork, planNextLook, mirrors];

const TRANSITIONS = [
  // What a user or an application does.
  ...[startItems, triggerSteps, requeueSteps, restartItem, reprocessItems, startSideSteps, expediteItem],
  ...[cancelItem, cancelReprocess, dismissFailures, deleteItems, lockItems, saveSettings],
  // What a run does.
  ...[startAttempt, enrolRun, recordProgress, finishStep, retryStep, failStep, swapBreakers],
  // What a dispatcher and a sweep do.
  ...[recordAnswers, claimDeliveries, claimLookups, recordStandstill],
  ...[checkMirrors, recordSweep, resetEngine, pruneHistory],
];

const DEFINITIONS = [
  ...PARTS,
  ...TRANSITIONS.map(({ sql }) => sql),
  callByName(TRANSITIONS.map(({ name }) => name)),
].join("\n");

/** Names this set of functions, so that any change to one reaches every database with the next migration. */
export const FUNCTIONS_DIGEST = createHash("sha256").update(DEFINITIONS).digest("hex").slice(0, 16);

/**
 * Drops the functions and their types, whatever they are called in the database at hand. The functions of Postgres
 * triggers stay, because triggers depend on them.
 */
export const DROP_FUNCTIONS = /* sql */ `
  do $drop$
  declare
    command text;
  begin
    for command in
      select 'drop routine ' || string_agg(oid::regprocedure::text, ', ') from pg_proc
      where pronamespace = 'intake'::regnamespace and prorettype <> 'trigger'::regtype
        and (oid in (${ENTRIES.map((entry) => `to_regprocedure('${entry}')`)})) is not true
      having count(*) > 0
      union all
      select 'drop type ' || string_agg(oid::regclass::text, ', ') from pg_class
      where relnamespace = 'intake'::regnamespace and relkind = 'c' having count(*) > 0
    loop
      execute command;
    end loop;
  end $drop$;`;

/**
 * Every transition begins by reading the ledger's row, so the lock lets those under way end, and makes new ones wait.
 * The functions call each other, so none can be checked before all are there.
 */
export const INSTALL_FUNCTIONS = /* sql */ `
  lock table intake.ledger;
  set local check_function_bodies = off;
  ${DROP_FUNCTIONS}
  ${DEFINITIONS}
  update intake.ledger set functions = (functions - '${FUNCTIONS_DIGEST}') || '"${FUNCTIONS_DIGEST}"';`;
