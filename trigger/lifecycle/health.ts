import { z } from "zod";
import { describeEngine } from "../../db/engine-id.js";
import { currentSettings } from "../../db/ledger-state.js";
import { readVitals } from "../../db/reads/health.js";
import { commit } from "./commit.js";

/** A step that has been ready for this long, with no worker busy and none starting, is not being picked up. */
const NEGLECTED_AFTER_SECONDS = 30;

export const healthSchema = z.object({
  /** Null until a process has dispatched. */
  name: z.string().nullable(),
  reachable: z.boolean(),
  problem: z.string().nullable(),
  pickingUpWork: z.boolean(),
  oldestWaitingSeconds: z.number().nullable(),
  lastSweepAt: z.iso.datetime().nullable(),
  /** Tasks whose runs wait for a deploy. */
  awaitingDeploy: z.array(z.string()),
  /** Scopes whose own record or `all` holds their steps. */
  paused: z.array(z.string()),
  /** Bulk fetches are held, because the machine has lost its connection. */
  offline: z.boolean(),
  /** Each registered observer, and the number of events that it has yet to get. */
  observers: z.array(z.object({ name: z.string(), owed: z.number() })),
});

export type Health = z.infer<typeof healthSchema>;

/** Whether work is moving. It reads only the ledger, so it costs no call to the engine. */
export function getHealth(): Promise<Health> {
  return commit([], async (t) => {
    const vitals = await readVitals(t.tx, t);
    if (!vitals) throw new Error("The ledger's own row is missing.");

    const waitedSeconds = vitals.waitingSince && (t.now.getTime() - vitals.waitingSince.getTime()) / 1000;
    const oldestWaitingSeconds = waitedSeconds !== null && waitedSeconds >= 0 ? waitedSeconds : null;
    const problem = vitals.engineProblem ?? (vitals.refused ? "It is not taking the steps that it is offered." : null);
    return {
      name: t.engine && describeEngine(t.engine),
      reachable: problem === null,
      problem,
      pickingUpWork:
        vitals.running > 0 || vitals.startedLately || (oldestWaitingSeconds ?? 0) < NEGLECTED_AFTER_SECONDS,
      oldestWaitingSeconds,
      lastSweepAt: vitals.sweptAt?.toISOString() ?? null,
      awaitingDeploy: vitals.awaitingDeploy,
      paused: Object.keys(t.settings).filter((scope) => currentSettings(t, scope).values.paused),
      offline: vitals.offline,
      observers: vitals.observers,
    };
  });
}
