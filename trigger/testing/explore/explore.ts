import { maxAttemptsOf } from "../../runner/run.js";
import { matchesAny, type Sent, type UrlPattern } from "../network.js";
import { toError } from "../test-run.js";
import { type Finding, judge } from "./findings.js";
import { type Bench, FAULTS, type Fault, nameOf, requestsOf, runTrial, type SeenRequest, type Trial } from "./trial.js";

export type { Finding };

export type ExploreOptions = {
  /** The URLs at which a repeat does no harm. */
  mayRepeat?: UrlPattern[];
  /** The methods that are not safe to repeat. The default is POST and PATCH. */
  unsafeMethods?: string[];
  /** Finds an idempotency key that is in none of the usual places. */
  keyOf?: (request: Request) => string | undefined | Promise<string | undefined>;
  /** The most trials with a fault. The default is 200. */
  maxTrials?: number;
  /** The real time that one trial may take. The default is 30 s. */
  trialTimeoutMs?: number;
  /** A finding's `trial`, to run just that one. */
  only?: string;
};

export type Exploration = {
  findings: Finding[];
  /** The outside requests that the task makes when nothing goes wrong. */
  requests: string[];
  /** How many trials had a fault. */
  trials: number;
  /** What was left untried, and why. It is missing if nothing was. */
  stoppedShort?: string;
};

/** The IETF's draft, and the names that PayPal and OData give the same header. */
const KEY_HEADER = /idempoten|^(paypal|repeatability)-request-id$/;
/** In a query, a form or JSON, as Square has it. */
const KEY_FIELD = /idempotency[-_]?key"?\s*[:=]\s*"?([^"&\s,}]+)/i;

async function usualKeyOf(request: Request): Promise<string | undefined> {
  const header = [...request.headers].find(([name, value]) => KEY_HEADER.test(name) && value)?.[1];
  return header ?? (KEY_FIELD.exec(request.url) ?? KEY_FIELD.exec(await request.text()))?.[1];
}

type Planned = { id: string; kind: Fault; request: SeenRequest };

/** Each fault at each request. The requests are taken run by run, since those of parallel runs come in any order. */
function planTrials(faultless: Trial, { engine }: Bench): Planned[] {
  const requests = faultless.runs.flatMap(({ id }) => requestsOf(faultless).filter(({ run }) => run.id === id));
  return requests.flatMap((request, index) => {
    const task = engine.findTask(request.run.taskId);
    // With no attempt to follow, a lost worker is the same as a kill.
    const isRetried = task !== undefined && (maxAttemptsOf(request.run, task) ?? 1) > request.attempt;
    const kinds = FAULTS.filter((kind) => kind !== "lost_worker" || isRetried);
    return kinds.map((kind) => ({ id: `${kind}:${index + 1}`, kind, request }));
  });
}

/** What keeps the trial with no fault from showing all of the task's requests. */
function flawsOf(faultless: Trial): string[] {
  if (faultless.cutShort) return [`Even with no fault, the task was still at work when ${faultless.cutShort}.`];
  const run = faultless.runs.find(({ status }) => status !== "COMPLETED");
  if (run) {
    const why = run.error ? ` (${toError(run.error).message})` : "";
    return [`Even with no fault, a run of "${run.taskId}" is ${run.status}${why}, so later requests were not tried.`];
  }
  return requestsOf(faultless).length > 0 ? [] : ["The task made no request with fetch, so there was nothing to try."];
}

const NO_FAULT = "no_fault";

/** Runs the task once to learn its requests, and then once for each fault at each of them. */
export async function explore(
  bench: Bench,
  start: () => Promise<unknown>,
  options: ExploreOptions,
): Promise<Exploration> {
  const { mayRepeat = [], unsafeMethods = ["POST", "PATCH"], maxTrials = 200, trialTimeoutMs = 30_000, only } = options;
  if (!(maxTrials >= 0 && trialTimeoutMs > 0)) throw new RangeError("maxTrials and trialTimeoutMs must be positive.");
  const keyOf = async (request: Request) => (await options.keyOf?.(request.clone())) ?? usualKeyOf(request);
  const counts = ({ method, url }: Sent) =>
    unsafeMethods.some((unsafe) => unsafe.toUpperCase() === method.toUpperCase()) && !matchesAny(mayRepeat, url);
  const plan = { start, keyOf, timeoutMs: trialTimeoutMs };

  const faultless = await runTrial(bench, plan);
  const gaps = flawsOf(faultless);
  const unseen = new Set(faultless.otherRequests.filter(counts).map(nameOf));
  if (unseen.size > 0) {
    gaps.push(
      `No fault was tried at ${[...unseen].join(", ")}, which the task sends with node:http. Make its client use fetch, ` +
        "as axios does with { adapter: 'fetch' } and Stripe with { httpClient: Stripe.createFetchHttpClient() }.",
    );
  }
  const findings = new Map<string, Finding>();
  function record(id: string, trial: Trial): void {
    for (const { identity, finding } of judge(id, trial, faultless, counts)) {
      if (!findings.has(identity)) findings.set(identity, finding);
    }
  }
  if (!only || only === NO_FAULT) record(NO_FAULT, faultless);

  // Every further trial would end in the same way, and tell nothing new.
  const isHopeless = faultless.cutShort !== undefined || faultless.stuckItems.length > 0;
  if (isHopeless) gaps.push("No fault was tried.");
  const wanted = (isHopeless ? [] : planTrials(faultless, bench)).filter(({ id }) => !only || id === only);
  if (only && only !== NO_FAULT && wanted.length === 0)
    throw new Error(`There is no trial "${only}". ${gaps.join(" ")}`);
  const planned = wanted.slice(0, maxTrials);
  if (planned.length < wanted.length)
    gaps.push(`It ran ${planned.length} of ${wanted.length} trials. Raise maxTrials.`);

  const missed = new Set<string>();
  for (const { id, kind, request } of planned) {
    const trial = await runTrial(bench, { ...plan, fault: { kind, position: request.position } });
    record(id, trial);
    if (trial.cutShort) gaps.push(`The trial "${id}" was ended when ${trial.cutShort}.`);
    else if (!requestsOf(trial).some(({ fault }) => fault)) missed.add(nameOf(request));
  }
  if (missed.size > 0) {
    gaps.push(
      `The task did not make ${[...missed].join(", ")} every time, so some faults were not tried. ` +
        "Give the payload as a function that makes fresh data for each trial.",
    );
  }
  return {
    findings: [...findings.values()],
    requests: requestsOf(faultless).map(nameOf),
    trials: planned.length,
    ...(gaps.length > 0 && { stoppedShort: gaps.join("\n") }),
  };
}
