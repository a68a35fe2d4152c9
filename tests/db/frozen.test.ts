import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { recordSweep } from "../../db/ledger/functions/sweep.js";
import { connect, disconnect } from "../../trigger/index.js";
import { commit } from "../../trigger/library/commit.js";
import { onPostgres } from "../support/database.js";
import { until } from "../support/product.js";
import { finishing, spec, useLedger } from "./ledger.js";

const ledger = useLedger();

/** A running step whose item a stopped process has locked, and cancelled without committing. */
async function lockedByFrozenProcess(where: "between" | "inside") {
  await ledger.save(spec(where));
  const holder = await ledger.start(where);
  const frozen = spawn(process.execPath, ["tests/db/frozen-process.js", ledger.url, holder.itemId, where]);
  onTestFinished(() => void frozen.kill("SIGKILL"));
  const exited = once(frozen, "exit");
  expect(String(await Promise.race([once(frozen.stdout, "data"), exited]))).toBe("frozen\n");

  async function thaw() {
    frozen.kill("SIGCONT");
    return (await exited)[0];
  }
  return { holder, thaw };
}

// The embedded database has one session, and so one silence to time, wherever it falls.
const PLACES = onPostgres ? (["between", "inside"] as const) : (["inside"] as const);

test("a process frozen between two statements, or inside one, loses its lock and commits nothing", async () => {
  const stuck = await Promise.all(PLACES.map(lockedByFrozenProcess));
  connect({ databaseUrl: ledger.url, engine: null });
  onTestFinished(disconnect);
  await Promise.all(stuck.map(({ holder }) => finishing(holder)(commit)));

  for (const { holder, thaw } of stuck) {
    expect(await thaw()).toBe(1);
    expect(await ledger.item(holder.itemId)).toMatchObject({ status: "completed" });
  }
});

test.runIf(onPostgres)("a sweep frees the locks of a frozen process that nobody waits for", async () => {
  await lockedByFrozenProcess("inside");
  const isFree = async () => (await ledger.sql("select from intake.steps for update skip locked")).length > 0;
  expect(await isFree()).toBe(false);

  await until("the lock to be freed", () => ledger.call(recordSweep, {}).then(isFree), 30_000);
});
