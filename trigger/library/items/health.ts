import { z } from "zod/v4";
import { EVERY_HOST } from "../../../db/ledger/breaker.js";
import { describeEngine, engineMismatch } from "../../../db/ledger/engine-id.js";
import { readDiskFull, readVitals } from "../../../db/ledger/reads/health.js";
import { readHolds } from "../../../db/ledger/reads/holds.js";
import { ALL_TASKS, settingsFor } from "../../../db/ledger/settings.js";
import { connection } from "../connection.js";
import { database } from "../database.js";
import { log } from "../log.js";
import { tellOperatorsWish } from "../run/outages.js";
import { readOwnLedger } from "./settings.js";

/** A step that has been ready for this long, with no worker busy and none starting, is not being picked up. */
const NEGLECTED_AFTER_SECONDS = 30;

const holdSchema = z.object({
  /** A host, the name of a dependency, or `*` for the machine's connection. */
  dependency: z.string(),
  since: z.iso.datetime(),
  /** When a step next tries it. */
  until: z.iso.datetime(),
  /** Of the latest failure. */
  reason: z.string().nullable(),
  message: z.string().nullable(),
  /** How many wait. */
  steps: z.number(),
});

export const healthSchema = z.object({
  /** Null until a process has dispatched. */
  name: z.string().nullable(),
  reachable: z.boolean(),
  problem: z.string().nullable(),
  pickingUpWork: z.boolean(),
  oldestWaitingSeconds: z.number().nullable(),
  lastSweepAt: z.iso.datetime().nullable(),
  /** Says so if no reaper or server is sweeping, since the items of crashed runs then stay `processing`. */
  reaperProblem: z.string().nullable(),
  /** Why a row of the application's own table could not be given its item's status. */
  mirrorProblem: z.string().nullable(),
  /** Tasks whose runs wait for a deploy. */
  awaitingDeploy: z.array(z.string()),
  /** Scopes whose own record or `all` holds their steps. */
  paused: z.array(z.string()),
  /** Tasks whose own record lets them run while `all` is paused. */
  exemptFromPause: z.array(z.string()),
  /** Bulk fetches are held, because the machine has lost its connection. */
  offline: z.boolean(),
  /** The dependencies that are down, and for which bulk steps wait. */
  holds: z.array(holdSchema),
  /** Why runs end before they begin an attempt, such as a variable that the workers lack. It is for operators. */
  startProblem: z.string().nullable(),
  /** The database has no room for new data, so saves are refused and steps wait. */
  diskFull: z.boolean(),
  /** Each registered observer, and the number of events that it has yet to get. */
  observers: z.array(z.object({ name: z.string(), owed: z.number() })),
});

export type Health = z.infer<typeof healthSchema>;

let refusedAt = -Infinity;
const wasRefusedLately = () => performance.now() - refusedAt < 60_000;

/** The database has refused a write of this process for lack of space. */
export function noteDiskFull(err: unknown): void {
  if (!wasRefusedLately()) log.error({ err }, "A write was refused, because the database's disk is full.");
  refusedAt = performance.now();
}

export const hasFullDisk = (): Promise<boolean> => readDiskFull(database(), wasRefusedLately());

/** Twice the reaper's default period. */
const UNSWEPT_AFTER_HOURS = 2;

export const NO_REAPER =
  "The items of crashed runs stay processing without one. Export createReaperTask() from a task file.";

function reaperProblemOf(sweptSecondsAgo: number | null): string | null {
  if (sweptSecondsAgo === null) return `No reaper has run yet. ${NO_REAPER}`;
  const hours = Math.floor(sweptSecondsAgo / 3600);
  return hours < UNSWEPT_AFTER_HOURS ? null : `No reaper has run for ${hours} hours. ${NO_REAPER}`;
}

/** Whether work is moving. It reads only the ledger, so it costs no call to the engine. */
export async function getHealth(): Promise<Health> {
  const { engine, settings, observers } = await readOwnLedger();
  const own = connection().engine?.id;
  const [vitals, held, diskFull] = await Promise.all([
    readVitals(database(), own),
    readHolds(database()),
    hasFullDisk(),
  ]);
  if (!vitals) throw new Error("The ledger's own row is missing.");

  const { waitedSeconds, running, startedLately, awaitingDeploy, startProblem } = vitals;
  const oldestWaitingSeconds = waitedSeconds !== null && waitedSeconds >= 0 ? waitedSeconds : null;
  const mismatch = vitals.hasOtherEngine && engine && own ? engineMismatch(engine, own) : null;
  const problem =
    mismatch ?? vitals.engineProblem ?? (vitals.refused ? "It is not taking the steps that it is offered." : null);
  const paused = Object.keys(settings).filter((scope) => settingsFor(scope, settings, observers).values.paused);
  const holds = held.map((hold) => ({ ...hold, since: hold.since.toISOString(), until: hold.until.toISOString() }));
  return {
    name: engine && describeEngine(engine),
    reachable: problem === null,
    problem,
    pickingUpWork: running > 0 || startedLately || (oldestWaitingSeconds ?? 0) < NEGLECTED_AFTER_SECONDS,
    oldestWaitingSeconds,
    lastSweepAt: vitals.sweptAt?.toISOString() ?? null,
    reaperProblem: reaperProblemOf(vitals.sweptSecondsAgo),
    mirrorProblem: vitals.mirrorProblem,
    awaitingDeploy,
    paused,
    exemptFromPause: paused.includes(ALL_TASKS) ? Object.keys(settings).filter((scope) => !paused.includes(scope)) : [],
    offline: holds.some(({ dependency }) => dependency === EVERY_HOST),
    holds,
    startProblem,
    diskFull,
    observers: vitals.observers,
  };
}

/** Lets a step try a held dependency at once. False if it is not held. */
export function tryHeldNow(dependency: string): Promise<boolean> {
  return tellOperatorsWish(dependency, "try_now");
}

/** Stops waiting for a held dependency: its steps go on, and fail as they would have. False if it is not held. */
export function giveUpHold(dependency: string): Promise<boolean> {
  return tellOperatorsWish(dependency, "give_up");
}
