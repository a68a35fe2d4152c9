// One trial: the task runs from its trigger until all is at rest, with at most one fault.
import { createHash } from "node:crypto";
import { clearTimeout, setTimeout } from "node:timers";
import { inArray } from "drizzle-orm";
import { claimFailedRetry, database, deleteItem, getItem, items, steps } from "../../index.js";
import { REAPER_ID } from "../../library/engine/engine.js";
import type { Engine } from "../../runner/engine.js";
import { errorOf } from "../../runner/interruptions.js";
import { hasEnded, type Run } from "../../runner/run.js";
import { never } from "../../runner/worker/registry.js";
import type { RunsRequest } from "../../runner/worker/test-fetch.js";
import type { TestDatabase } from "../database.js";
import { type Sent, type TestNetwork, withoutQuery } from "../network.js";

/**
 * Trigger.dev ends a run whose process was `killed`, as for lack of memory. It retries one whose worker was lost, as when
 * its machine is replaced.
 */
export const FAULTS = ["refused", "lost_reply", "killed", "lost_worker"] as const;
export type Fault = (typeof FAULTS)[number];

export type SeenRequest = Sent & {
  /** The same in every trial, for the request that stands at the same point of the same run. */
  position: string;
  /** The method and the URL, without the parts that look like ids. */
  endpoint: string;
  /** Equal for requests with the same method, URL and body. */
  content: string;
  key?: string;
  /** The files and lines of the user's code that led to it, the nearest first. */
  sources: string[];
  run: Run;
  attempt: number;
  /** It arrived, and was not answered with an error. */
  tookEffect: boolean;
  fault?: Fault;
};

export type Trial = {
  /** The requests, and between them what else happened, in order. */
  history: (SeenRequest | string)[];
  /** The requests that were not made with `fetch`. */
  otherRequests: Sent[];
  runs: Run[];
  /** For each item that is still `processing`, why. */
  stuckItems: string[];
  /** Why it was ended before all was at rest. */
  cutShort?: string;
};

/** What a trial needs of the kit. */
export type Bench = {
  engine: Engine;
  network: TestNetwork;
  database: TestDatabase;
  /** Waits until every run has ended or needs the test. */
  runDry(): Promise<void>;
  sweep(): Promise<unknown>;
};

export type TrialPlan = {
  start(): Promise<unknown>;
  fault?: { kind: Fault; position: string };
  keyOf(request: Request): Promise<string | undefined>;
  timeoutMs: number;
};

/** A task that asks and waits in a loop would go on for ever, since its waits take no time. */
const MOST_REQUESTS = 1_000;
const MOST_TOKEN_TIMEOUTS = 100;

export const requestsOf = ({ history }: Trial) => history.filter((event) => typeof event !== "string");

const FRAME = /^\s+at (?:async )?(?:.* \()?(?:file:\/\/)?([^()]+:\d+):\d+\)?$/;
/** Node, a package, or the part of Intake that calls a task's `run`. */
const NOT_THE_USERS = /^node:|\/node_modules\/|\/runner\/worker\/|\/testing\/in-process\//;

function sourcesIn(stack: string): string[] {
  const places = stack.split("\n").flatMap((line) => FRAME.exec(line)?.[1] ?? []);
  return places.filter((place) => !NOT_THE_USERS.test(place));
}

const networkError = (code: string) =>
  new TypeError("fetch failed", { cause: Object.assign(new Error(`${code}, as kit.explore arranged`), { code }) });

export async function runTrial(bench: Bench, plan: TrialPlan): Promise<Trial> {
  const { engine, network } = bench;
  const earlierRuns = new Set(engine.runs.all());
  const earlierItems = bench.database.isInUse ? await database().select({ id: items.id }).from(items) : [];
  const ownRuns = () => engine.runs.all().filter((run) => !earlierRuns.has(run) && run.taskId !== REAPER_ID);
  const itemIds = new Set<string>();
  const trial: Trial = { history: [], otherRequests: [], runs: [], stuckItems: [] };

  let cutShort: (why: string) => void = () => {};
  const cut = new Promise<void>((resolve) => {
    cutShort = (why) => {
      trial.cutShort ??= why;
      resolve();
    };
  });

  function note({ request, caller }: RunsRequest, run: Run): SeenRequest {
    const { method, url } = request;
    const { origin, pathname } = new URL(url);
    const endpoint = `${method} ${origin}${pathname.replace(/[^/]*\d[^/]*/g, "*")}`;
    const nthRun = ownRuns()
      .filter(({ taskId }) => taskId === run.taskId)
      .indexOf(run);
    const nth = requestsOf(trial).filter((other) => other.run === run && other.endpoint === endpoint).length;
    const position = JSON.stringify([run.taskId, nthRun, endpoint, nth]);
    const { attempt, stack } = caller;
    const seen = {
      position,
      method,
      url,
      endpoint,
      content: "",
      sources: sourcesIn(stack),
      run,
      attempt,
      tookEffect: false,
    };
    trial.history.push(seen);
    return seen;
  }

  async function intercept(call: RunsRequest): Promise<Response> {
    const run = engine.runs.get(call.caller.runId);
    if (!run || earlierRuns.has(run)) return call.send();
    if (trial.history.length >= MOST_REQUESTS) cutShort(`it had made ${MOST_REQUESTS} requests`);
    if (trial.cutShort) return never();

    const seen = note(call, run);
    const fault = seen.position === plan.fault?.position ? plan.fault.kind : undefined;
    const body = Buffer.from(await call.request.clone().arrayBuffer());
    const content = createHash("sha256").update(`${seen.method} ${seen.url} `).update(body).digest("hex");
    Object.assign(seen, { fault, content, key: await plan.keyOf(call.request.clone()) });
    if (fault === "refused") throw networkError("ECONNREFUSED");

    const response = await call.send();
    seen.tookEffect = response.status < 400;
    if (!fault) return response;
    if (fault === "lost_reply") throw networkError("ECONNRESET");
    const lost = { type: "INTERNAL_ERROR", code: "TASK_PROCESS_SIGTERM" } as const;
    await engine.scheduler.kill(run, fault === "killed" ? errorOf("crash", undefined) : lost);
    return never();
  }

  /** Nobody will complete a token now, so those that have a timeout come to it. */
  async function runOut(): Promise<void> {
    for (let timeouts = 0; !trial.cutShort; timeouts++) {
      await bench.runDry();
      const waits = ownRuns().flatMap((run) => engine.scheduler.waits.get(run) ?? []);
      const token = waits.flatMap(({ waitpoint }) => waitpoint ?? []).find(({ dueAt }) => dueAt !== undefined);
      const [alarm] = token?.clock.alarms ?? [];
      if (!token || !alarm) return;
      if (timeouts === MOST_TOKEN_TIMEOUTS) return cutShort(`${MOST_TOKEN_TIMEOUTS} tokens had timed out`);
      token.clock.skip(alarm.time - token.clock.now());
      alarm.ring();
    }
  }

  async function readItems() {
    const runIds = ownRuns().map(({ id }) => id);
    if (!bench.database.isInUse || runIds.length === 0) return [];
    const found = await database().select({ id: steps.itemId }).from(steps).where(inArray(steps.runId, runIds));
    for (const { id } of found) itemIds.add(id);
    return (await Promise.all([...itemIds].map((id) => getItem(id)))).flatMap((item) => item ?? []);
  }

  async function sweepIfNeeded(): Promise<void> {
    if (trial.cutShort || !(await readItems()).some(({ status }) => status === "processing")) return;
    trial.history.push("The reaper sweeps.");
    await bench.sweep();
    await runOut();
  }

  async function bringToRest(): Promise<void> {
    await plan.start();
    await runOut();
    await sweepIfNeeded();
    if (!plan.fault || trial.cutShort) return;
    for (const { id, status, failureReason } of await readItems()) {
      if (status !== "failed" || trial.cutShort) continue;
      trial.history.push(`The item has failed as "${failureReason}", and its user presses Retry.`);
      await claimFailedRetry(id);
    }
    await runOut();
    await sweepIfNeeded();
  }

  function explainStuck(): string {
    if (trial.cutShort) return `It was still at work when ${trial.cutShort}.`;
    const run = ownRuns().findLast((run) => !hasEnded(run));
    if (!run) return "No run is left for it, and a sweep did not settle it.";
    if (run.status === "PENDING_VERSION") return `It needs the task "${run.taskId}", which the kit does not have.`;
    const waitsForToken = engine.scheduler.waits.get(run)?.some(({ waitpoint }) => waitpoint);
    return `Its run of "${run.taskId}" ${waitsForToken ? "waits for a token that has no timeout" : `stays ${run.status}`}.`;
  }

  network.interceptor = intercept;
  network.onOtherRequest = (request) => trial.otherRequests.push(request);
  const timer = setTimeout(cutShort, plan.timeoutMs, `${plan.timeoutMs / 1000} s had passed`);
  try {
    await Promise.race([bringToRest(), cut]);
    trial.stuckItems = (await readItems()).filter(({ status }) => status === "processing").map(explainStuck);
    trial.runs = ownRuns().map((run) => ({ ...run }));
    return trial;
  } finally {
    clearTimeout(timer);
    // The next trial must meet neither this one's items nor its idempotency keys.
    for (const id of itemIds) if (!earlierItems.some((item) => item.id === id)) await deleteItem(id);
    for (const run of ownRuns()) engine.cancel(run);
    const clocks = new Set(ownRuns().map(({ clock }) => clock));
    for (const store of [engine.runs, engine.batches, engine.waitpoints.store]) store.freeKeysOn(clocks);
    network.interceptor = undefined;
    network.onOtherRequest = undefined;
  }
}

export const nameOf = ({ method, url }: Sent) => `${method} ${withoutQuery(url)}`;
