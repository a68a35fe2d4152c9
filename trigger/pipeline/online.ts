// Tells a dead link from a dead line. After a silence, the witnesses (sites that answered lately) say which it is.
import { setTimeout as sleep } from "node:timers/promises";
import {
  claimWitness,
  listWitnesses,
  readSilence,
  recordAnswer,
  recordSilence,
  releaseWitness,
  type Witness,
} from "../../db/content/origins.js";
import { WINDOW_PER_HOST } from "../../db/ledger/functions/fill-window.js";
import { answers } from "../content/fetch/connection.js";
import { gaveNoAnswer, SafeFetchError } from "../content/fetch/errors.js";
import { type RunningStep, StepError } from "../index.js";

type Step = RunningStep<unknown>;

/** When this many witnesses are silent, no more are asked. */
const WITNESSES = 3;
/** Fewer silent sites than this may well be down themselves. */
const MANY = 3;
const HOLD_MS = { least: 5000, most: 120_000 };
/** Longer than asking may take. */
const LEASE_MS = 7000;
const POLL_MS = 150;

/** The sites whose answers this process has recorded in the last second. A few are enough. */
const recorded = new Set<string>();

async function noteAnswer(step: Step, origin: string, askedAt: number): Promise<void> {
  if (recorded.has(origin) || recorded.size >= WITNESSES) return;
  recorded.add(origin);
  setTimeout(() => recorded.delete(origin), 1000).unref();
  await step.query((db) => recordAnswer(db, origin, performance.now() - askedAt));
}

/**
 * How long to wait before asking. If bulk steps have all of a host's turns, asking would be one request too many,
 * and their own requests will soon tell. Unless none is running: they may be waiting for this very worker.
 */
function patienceMs({ stepsInWindow, stepsRunning }: Witness): number {
  if (stepsInWindow < WINDOW_PER_HOST) return 0;
  return stepsRunning > 0 ? 5000 : 500;
}

/** Asks one of the witnesses that no other step is asking, and records what it hears. False if there is none. */
async function askOne(step: Step, witnesses: Witness[], signal: AbortSignal): Promise<boolean> {
  // In any order, so that an import of dead links does not knock at one door all the time.
  for (const { origin } of witnesses.toSorted(() => Math.random() - 0.5)) {
    if (!(await step.query((db) => claimWitness(db, origin, LEASE_MS)))) continue;
    const askedAt = performance.now();
    if (await answers(origin, { signal }))
      await step.query((db) => recordAnswer(db, origin, performance.now() - askedAt));
    else await step.query((db) => recordSilence(db, origin));
    await step.query((db) => releaseWitness(db, origin));
    return true;
  }
  return false;
}

/** Whether the witnesses are silent too. Only what was heard after `origin` fell silent counts, by any step. */
async function witnessesAreSilent(step: Step, origin: string, signal: AbortSignal): Promise<boolean> {
  if ((await step.query(listWitnesses)).length === 0) return false;
  const since = await step.query((db) => recordSilence(db, origin));
  const start = performance.now();
  for (;;) {
    const witnesses = await step.query(listWitnesses);
    if (witnesses.length === 0 || witnesses.some(({ answeredAt }) => answeredAt && answeredAt >= since)) return false;
    const unheard = witnesses.filter(({ silentAt }) => !silentAt || silentAt < since);
    if (unheard.length === 0 || witnesses.length - unheard.length >= WITNESSES) return true;

    const due = unheard.filter((witness) => performance.now() - start >= patienceMs(witness));
    if (!(await askOne(step, due, signal))) await sleep(POLL_MS, undefined, { signal });
  }
}

/** How long to hold bulk fetches, or `undefined` if the silence is the site's own. */
async function holdAfterSilence(step: Step, origin: string, signal: AbortSignal): Promise<number | undefined> {
  if (!(await witnessesAreSilent(step, origin, signal))) return undefined;
  const { sites, forMs } = await step.query(readSilence);
  return sites < MANY ? undefined : Math.min(Math.max(Math.ceil(forMs / 4), HOLD_MS.least), HOLD_MS.most);
}

/** A 404 shows that the line is up as well as a page does. */
const isAnswer = (error: unknown) =>
  error instanceof StepError && !(error instanceof SafeFetchError) && !gaveNoAnswer(error);

/**
 * Runs a fetch of `url`. If a bulk step gets no answer because the machine itself is offline, the step is put back to
 * wait, and this resolves to `undefined`: return from `run` then. Every other error is left to the hooks.
 */
export async function whileOnline<Fetched>(
  step: Step,
  url: string,
  signal: AbortSignal,
  fetch: (url: string, options: { signal: AbortSignal }) => Promise<Fetched>,
): Promise<Fetched | undefined> {
  const { origin } = new URL(url);
  const askedAt = performance.now();
  try {
    const fetched = await fetch(url, { signal });
    await noteAnswer(step, origin, askedAt);
    return fetched;
  } catch (error) {
    if (isAnswer(error)) await noteAnswer(step, origin, askedAt);
    const holdMs = step.bulk && gaveNoAnswer(error) ? await holdAfterSilence(step, origin, signal) : undefined;
    if (holdMs === undefined) throw error;
    await step.waitForConnection(holdMs);
    return undefined;
  }
}
