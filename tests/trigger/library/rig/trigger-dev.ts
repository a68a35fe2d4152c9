import { json, serve } from "./engine-proxy.js";

const OVER_AND_FAILED = ["FAILED", "CRASHED", "SYSTEM_FAILURE", "CANCELED"];

export const internal = (code) => ({ message: `trigger.dev internal error (${code})` });

/** The flags are as misleading as the real ones: a run that timed out or expired is neither completed nor failed. */
function describeRun(id, { task, status, error, metadata }) {
  const now = new Date().toISOString();
  return {
    id,
    status,
    error,
    metadata,
    taskIdentifier: task,
    createdAt: now,
    updatedAt: now,
    isQueued: ["PENDING_VERSION", "DELAYED", "QUEUED"].includes(status),
    isExecuting: status === "EXECUTING",
    isWaiting: status === "WAITING",
    isCompleted: status === "COMPLETED" || OVER_AND_FAILED.includes(status),
    isSuccess: status === "COMPLETED",
    isFailed: OVER_AND_FAILED.includes(status),
    isCancelled: status === "CANCELED",
    isTest: false,
    tags: [],
    depth: 0,
    triggerFunction: "trigger",
    attemptCount: 1,
    attempts: [],
    durationMs: 0,
    costInCents: 0,
    baseCostInCents: 0,
    relatedRuns: { children: [] },
  };
}

/** Answers in Trigger.dev's shapes and executes nothing: a test says what has become of each run. */
export async function startTriggerDev() {
  const mock = { runs: new Map(), lookups: [], cancelled: [], lookupFault: undefined, cancelFault: undefined };
  let made = 0;
  const server = await serve(async ({ url, body }) => {
    const [, , , , id, verb] = url.split("/");
    if (verb === "trigger") {
      const refusal = await mock.triggerFault?.(JSON.parse(body).options);
      if (refusal) return refusal;
      mock.runs.set(`run_${++made}`, { task: id, status: "QUEUED", options: JSON.parse(body).options });
      return json(200, { id: `run_${made}`, isCached: false });
    }
    if (verb === "cancel") return mock.cancelled.push(id) && (mock.cancelFault?.() ?? json(200, { id }));
    mock.lookups.push(id);
    const run = mock.runs.get(id);
    const answer = run
      ? json(200, describeRun(id, run))
      : json(404, { error: "Not found" }, { "x-should-retry": "true" });
    return mock.lookupFault ? mock.lookupFault(answer, id) : answer;
  });
  return Object.assign(mock, server, { secretKey: "tr_prod_loopback" });
}
