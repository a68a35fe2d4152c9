import { beforeAll, expect, test } from "vitest";
import { child, spec, useLedger } from "./ledger.js";

const ledger = useLedger({ keepRows: true });
beforeAll(async () => {
  await ledger.save(spec("root"));
  await ledger.addChildren(await ledger.start("root"), [child("leaf")]);
});

/** Adds a copy of a step, with some columns changed. */
const copyOf = (task: string, changes: object) => `
  insert into intake.steps select (jsonb_populate_record(steps,
    jsonb_build_object('id', gen_random_uuid()) || '${JSON.stringify(changes)}')).*
  from intake.steps where task = '${task}'`;
const setStep = (task: string, changes: string) => `update intake.steps set ${changes} where task = '${task}'`;
const SOME_ID = "00000000-0000-4000-8000-000000000000";

test.for([
  ["items_status_is_known", "update intake.items set status = 'paused'"],
  ["items_have_a_failure_exactly_when_failed", "update intake.items set status = 'failed'"],
  ["items_have_a_failure_exactly_when_failed", "update intake.items set failure_reason = 'a', failure_message = 'b'"],
  ["steps_one_open_root", copyOf("root", {})],
  ["steps_one_open_root", copyOf("root", { role: "reprocess" })],
  ["steps_one_child_a_key", copyOf("leaf", {})],
  ["steps_one_requeue", `update intake.steps set requeued_from = '${SOME_ID}'`],
  ["steps_state_is_known", setStep("root", "state = 'lost', closed_at = now()")],
  ["steps_state_is_known", setStep("root", "role = 'extra'")],
  ["steps_are_closed_exactly_when_final", setStep("root", "state = 'succeeded'")],
  ["steps_are_closed_exactly_when_final", setStep("root", "closed_at = now()")],
  ["steps_keep_their_input_while_open", setStep("root", "input = null")],
  ["steps_keep_their_input_while_open", setStep("root", "replaced = true")],
  ["steps_have_a_run_once_dispatched", setStep("root", "run_id = null")],
  ["steps_have_a_run_once_dispatched", setStep("root", "state = 'pending'")],
  ["steps_know_when_they_retry", setStep("root", "state = 'retry_wait'")],
  ["steps_have_a_failure_exactly_when_failed", setStep("root", "state = 'failed', closed_at = now()")],
  ["steps_have_a_failure_exactly_when_failed", setStep("root", "failure_reason = 'a', failure_message = 'b'")],
  ["steps_that_are_children_have_a_key", setStep("leaf", "child_key = null")],
  ["steps_child_policy_is_known", setStep("leaf", "child_policy = 'shrug'")],
  ["steps_count_the_attempt_that_runs", setStep("root", "attempts = 0")],
  ["steps_count_the_attempt_that_runs", setStep("leaf", "attempts = -1")],
  ["steps_wait_in_line_only_while_pending", setStep("leaf", "line = 1")],
  ["steps_item_id_items_id_fk", setStep("leaf", "item_id = 'nobody'")],
  ["steps_parent_id_steps_id_fk", setStep("leaf", `parent_id = '${SOME_ID}'`)],
  ["events_item_id_items_id_fk", "update intake.events set item_id = 'nobody'"],
  ["ledger_has_one_row", "insert into intake.ledger (singleton, schema_version) values (false, 1)"],
])("%s refuses impossible row %$", async ([constraint, statement]) => {
  await expect(ledger.sql(statement)).rejects.toMatchObject({ constraint_name: constraint });
});

test("an item may have side steps beside its one open root", async () => {
  await ledger.sql(copyOf("root", { role: "side" }));

  expect((await ledger.steps("root")).map(({ role }) => role).sort()).toEqual(["foreground", "side"]);
});
