// Loaded only for the test kit. It hands a run's calls of `fetch` to the test, except those of the SDK to the runner.
import type { Caller, SentOutcome, SentRequest } from "../protocol.js";
import type { Execution } from "./execution.js";

export type FetchArguments = Parameters<typeof fetch>;

/** `send` makes the call as it would have been made without the kit. */
export type RunsRequest = { request: Request; caller: Caller; send(): Promise<Response> };

const DEEPEST_STACK = 50;

export const urlOf = ([input]: FetchArguments): string => String(Object(input).url ?? input);

export const isForRunner = (parameters: FetchArguments, runnerUrl: string) =>
  urlOf(parameters).startsWith(`${runnerUrl}/`);

/** Describes a call of `fetch`. Its stack begins with whatever called `entry`. */
export function describeCall(
  { ctx }: Execution,
  parameters: FetchArguments,
  entry: (...parameters: never[]) => unknown,
  send: (...parameters: FetchArguments) => Promise<Response>,
): RunsRequest {
  const trace = { stack: "" };
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = DEEPEST_STACK;
  Error.captureStackTrace(trace, entry);
  Error.stackTraceLimit = stackTraceLimit;

  const [input, init] = parameters;
  const request = new Request(input instanceof Request ? input.clone() : input, init);
  // A mock gets the very arguments that the task gave, unless their body is a stream, which can be read only once.
  const passedOn: FetchArguments = Symbol.asyncIterator in Object(init?.body) ? [request.clone()] : parameters;
  const caller = { runId: ctx.run.id, task: ctx.task.id, attempt: ctx.attempt.number, stack: trace.stack };
  return { request, caller, send: () => send(...passedOn) };
}

/** Rejects, as `fetch` does, once the request's signal aborts. */
export function untilAborted<Result>({ signal }: Request, answer: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    if (signal.aborted) reject(signal.reason);
    signal.addEventListener("abort", () => reject(signal.reason));
    answer.then(resolve, reject);
  });
}

// What follows carries a request from a worker process to the test's, and its outcome back.

const packBody = async (message: Request | Response) =>
  message.body ? Buffer.from(await message.arrayBuffer()).toString("base64") : undefined;
const unpackBody = (body: string | undefined) => (body === undefined ? undefined : Buffer.from(body, "base64"));

export async function packRequest(request: Request): Promise<SentRequest> {
  const { url, method, headers, redirect } = request;
  return { url, method, headers: [...headers], redirect, body: await packBody(request) };
}

export const unpackRequest = ({ url, body, ...init }: SentRequest) =>
  new Request(url, { ...init, body: unpackBody(body) });

export async function packOutcome(answer: Promise<Response | undefined>): Promise<SentOutcome> {
  try {
    const response = await answer;
    if (!response) return { is: "unanswered" };
    const { url, status, statusText, headers } = response;
    return { is: "response", url, status, statusText, headers: [...headers], body: await packBody(response) };
  } catch (error) {
    const { name = "Error", message = String(error), cause } = Object(error);
    return { is: "error", name, message, cause: cause && { message: cause.message, code: cause.code } };
  }
}

/** Throws the error that the test's side met. */
export function unpackOutcome(outcome: SentOutcome): Response | undefined {
  if (outcome.is === "unanswered") return undefined;
  if (outcome.is === "response") {
    return Object.defineProperty(new Response(unpackBody(outcome.body), outcome), "url", { value: outcome.url });
  }
  const { name, message } = outcome;
  const cause = outcome.cause && Object.assign(new Error(), outcome.cause);
  throw Object.assign(new (name === "TypeError" ? TypeError : Error)(message, { cause }), { name });
}
