// Judges a trial by the one that had no fault, and tells what went wrong.
import { relative } from "node:path";
import { type Fault, nameOf, requestsOf, type SeenRequest, type Trial } from "./trial.js";

export type Finding = {
  type: "repeated_effect" | "stuck_item";
  /** The request that took effect twice, or the one whose fault left the item stuck: "POST https://mail.example/send". */
  request?: string;
  /** There is none if it happens even when nothing goes wrong. */
  fault?: Fault;
  /** The file and line that made the request. */
  source?: string;
  /** Give it to `explore` as `only`, to run just this trial. */
  trial: string;
  /** What happened, and the usual fix. */
  story: string;
};

/** A finding, and what makes it the same one when another trial finds it too. */
export type Judged = { finding: Finding; identity: string };

function groupBy<Entry>(entries: Entry[], keyOf: (entry: Entry) => unknown): Entry[][] {
  const groups = new Map<unknown, Entry[]>();
  for (const entry of entries) groups.set(keyOf(entry), [...(groups.get(keyOf(entry)) ?? []), entry]);
  return [...groups.values()];
}

const siteOf = ({ endpoint, sources }: SeenRequest) => [endpoint, ...sources].join("\n");

/** Requests with one idempotency key are one effect. */
const countEffects = (requests: SeenRequest[]) => new Set(requests.map((request) => request.key ?? request)).size;

/** How many effects the task means to have: for each run, those of the attempt that had the most. */
function countIntended(requests: SeenRequest[]): number {
  const ofRun = (own: SeenRequest[]) => Math.max(...groupBy(own, ({ attempt }) => attempt).map(countEffects));
  return groupBy(requests, ({ run }) => run).reduce((sum, own) => sum + ofRun(own), 0);
}

/** The groups of `effects` that are one effect too often. `intended` are the effects of the trial with no fault. */
function findRepeats(effects: SeenRequest[], intended: SeenRequest[]): SeenRequest[][] {
  // The very same request, more often than the task ever sends one request from that place.
  const identical = groupBy(effects, ({ content }) => content).filter((group) => {
    const sharesSite = (others: SeenRequest[]) => others.some((other) => group.map(siteOf).includes(siteOf(other)));
    const alike = groupBy(intended, ({ content }) => content).filter(sharesSite);
    return countEffects(group) > Math.max(1, ...alike.map(countIntended));
  });

  // A body may hold the time or a random id, so also: more requests from one place than the task means to send. Their
  // endpoint must have had too many as well, because a loop's first request can have another stack than its later ones.
  const exceeds = (isOne: (request: SeenRequest) => boolean) =>
    intended.some(isOne) && countEffects(effects.filter(isOne)) > countIntended(intended.filter(isOne));
  const surplus = groupBy(effects, siteOf).filter(
    ([first]) =>
      first &&
      exceeds((request) => siteOf(request) === siteOf(first)) &&
      exceeds(({ endpoint }) => endpoint === first.endpoint),
  );
  return [...identical, ...surplus];
}

const AFTERMATH: Record<Fault, string> = {
  refused: "but the connection is refused",
  lost_reply: "but the reply is lost",
  killed: "and is killed just after it",
  lost_worker: "and loses its worker just after it",
};

/** The trial's history, with only the requests that matter. */
function tell(trial: Trial, shown: SeenRequest[]): string[] {
  const lines = trial.history.flatMap((event) => {
    if (typeof event === "string") return event;
    if (!event.fault && !shown.includes(event)) return [];
    const { run, attempt, key, fault, tookEffect } = event;
    const nthRun = trial.runs.filter(({ taskId }) => taskId === run.taskId).findIndex(({ id }) => id === run.id) + 1;
    const who = `Attempt ${attempt} of ${nthRun > 1 ? `run ${nthRun} of ` : ""}"${run.taskId}"`;
    const keys = [...new Set(shown.flatMap((request) => request.key ?? []))];
    // A key is often a run's id, which would make the story another each time.
    const keyed =
      key && keys.includes(key) ? ` with ${keys.indexOf(key) === 0 ? "an" : "another"} idempotency key` : "";
    const parts = [
      `${who} sends ${nameOf(event)}${keyed}`,
      tookEffect && "which takes effect",
      fault && AFTERMATH[fault],
    ];
    return `${parts.filter(Boolean).join(", ")}.`;
  });
  return lines.map((line, index) => `  ${index + 1}. ${line}`);
}

function fixFor(repeats: SeenRequest[]): string {
  const spansRuns = new Set(repeats.map(({ run }) => run)).size > 1;
  const stable = spansRuns
    ? "the id of the item or the order. A run's id will not do, since a new run follows"
    : "the run's id, or the id of the item or the order";
  if (repeats.every(({ key }) => key)) return `Make the idempotency key from what stays the same: ${stable}.`;
  return `Send an Idempotency-Key header, made from ${stable}. If a repeat does no harm, list the URL in mayRepeat.`;
}

const STUCK_FIX = "Give every token a timeout and every loop an end, so that the item can fail and offer Retry.";

export function judge(id: string, trial: Trial, faultless: Trial, counts: (request: SeenRequest) => boolean): Judged[] {
  const faulted = requestsOf(trial).find(({ fault }) => fault);
  const effectsOf = (trial: Trial) => requestsOf(trial).filter((request) => request.tookEffect && counts(request));

  function report(type: Finding["type"], about: SeenRequest | undefined, telling: string[], fix: string): Judged {
    const sources = about?.sources.slice(0, 3).map((place) => relative(process.cwd(), place)) ?? [];
    const story = [
      ...telling,
      ...(sources.length > 0 ? [`The request is made at ${sources.join(", called from ")}.`] : []),
      `The usual fix: ${fix}`,
      `To run only this trial, give explore { only: "${id}" }.`,
    ].join("\n");
    const finding = {
      type,
      request: about && nameOf(about),
      fault: faulted?.fault,
      source: sources[0],
      trial: id,
      story,
    };
    return { finding, identity: [type, about?.endpoint, ...sources.slice(0, 2)].join("\n") };
  }

  const repeats = findRepeats(effectsOf(trial), effectsOf(faultless)).flatMap((group) => {
    const last = group.at(-1);
    if (!last) return [];
    const heading = `${nameOf(last)} takes effect more often than it should.`;
    return report("repeated_effect", last, [heading, ...tell(trial, group)], fixFor(group));
  });
  const stuck = trial.stuckItems.map((why) =>
    report("stuck_item", faulted, [`An item does not come to rest. ${why}`, ...tell(trial, [])], STUCK_FIX),
  );
  return [...repeats, ...stuck];
}
