import { listWitnesses, recordAnswer, recordSilence } from "../../db/content/origins.js";
import { answers } from "../content/fetch/connection.js";
import { gaveNoAnswer } from "../content/fetch/errors.js";
import type { RunningStep } from "../index.js";

type Step = RunningStep<unknown>;

/** Sites that are asked whether the line is up. */
const WITNESSES = 3;
/** Fewer silent sites than this may well be down themselves. */
const MANY = 3;
const HOLD_MS = { least: 5000, most: 120_000 };

/** The sites whose answers this process has recorded in the last minute. A few are enough. */
const recorded = new Set<string>();

async function noteAnswer(step: Step, origin: string): Promise<void> {
  if (recorded.has(origin) || recorded.size >= WITNESSES) return;
  await step.query((db) => recordAnswer(db, origin));
  recorded.add(origin);
  setTimeout(() => recorded.delete(origin), 60_000).unref();
}

/** How long to hold bulk fetches, or `undefined` if the silence is the site's own. */
async function holdAfterSilence(step: Step, origin: string, signal: AbortSignal): Promise<number | undefined> {
  // In any order, so that an import of dead links does not knock at one door all the time.
  const witnesses = (await step.query(listWitnesses)).sort(() => Math.random() - 0.5).slice(0, WITNESSES);
  if (witnesses.length === 0) return undefined;
  for (const witness of witnesses) {
    if (!(await answers(witness, { signal }))) continue;
    await step.query((db) => recordAnswer(db, witness));
    return undefined;
  }
  const { sites, forMs } = await step.query((db) => recordSilence(db, [origin, ...witnesses]));
  return sites < MANY ? undefined : Math.min(Math.max(Math.ceil(forMs / 4), HOLD_MS.least), HOLD_MS.most);
}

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
  try {
    const fetched = await fetch(url, { signal });
    await noteAnswer(step, origin);
    return fetched;
  } catch (error) {
    const holdMs = step.bulk && gaveNoAnswer(error) ? await holdAfterSilence(step, origin, signal) : undefined;
    if (holdMs === undefined) throw error;
    await step.waitForConnection(holdMs);
    return undefined;
  }
}
