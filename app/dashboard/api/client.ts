import { CALLER_HEADER, FILE_TOO_LARGE, MAX_FILE_BYTES } from "../../contract/rules.js";
import { noteServerTime } from "../words/clock.js";
import { readProblems } from "../words/problems.js";
import { narrowed } from "./owner.js";

/** The server refused, or, with status 0, did not answer. The message is fit to show. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly code?: string,
    /** The first field whose value was refused. */
    readonly field?: string,
  ) {
    super(message);
  }
}

export const hasStatus = (error: unknown, status: number) => error instanceof ApiError && error.status === status;

export const noAnswer = () =>
  new ApiError(0, "Intake is not answering. Check your connection, and that it is running.");

/** A read that hangs would otherwise stop live updates without a word. */
const READ_TIMEOUT_MS = 30_000;

/** Long enough to read of an outage that was over at once. */
const OUTAGE_SHOWN_MS = 4000;

const answers = new EventTarget();

const isOutage = (error: unknown): boolean =>
  hasStatus(error, 0) || hasStatus(error, 503) || (error instanceof Error && isOutage(error.cause));

/**
 * If the error is that the server or its database was away, calls `then` once it is back, as the shell's polls show.
 * Whatever shows an error uses this, so that no such notice outlasts its cause. Returns what ends the wait.
 */
export function afterOutage(error: unknown, then: () => void): () => void {
  const waiting = new AbortController();
  const listen = () => answers.addEventListener("answer", then, { once: true, signal: waiting.signal });
  if (isOutage(error)) setTimeout(listen, OUTAGE_SHOWN_MS);
  return () => waiting.abort();
}

/** Whom the first reply was for. The server refuses this page's requests once the browser is signed in as another. */
let caller: string | null = null;
const ownHeaders = (): Record<string, string> => (caller ? { [CALLER_HEADER]: caller } : {});

let changes = 0;

/** How many requests for a change this page has made. */
export const changesSent = () => changes;

let isReloading = false;

/** The server answers a page's address with its sign-in form, or for whoever is signed in now. */
function startAgain(): void {
  // With unsaved work the browser asks first, and must not ask again at every poll.
  if (!isReloading) location.reload();
  isReloading = true;
}

function refusal(status: number, body: { error?: { code?: string; message?: string } } | null): ApiError {
  if (status === 401) startAgain();
  const { code, message } = body?.error ?? {};
  if (message && code === "invalid_request") {
    const { text, field } = readProblems(message);
    return new ApiError(status, text, code, field);
  }
  if (message) return new ApiError(status, message, code);
  if (status === 413) return new ApiError(status, "The proxy in front of Intake refuses a file of this size.");
  return status >= 500 ? noAnswer() : new ApiError(status, `The request was refused (HTTP ${status}).`);
}

async function request<Body>(path: string, init: RequestInit): Promise<{ status: number; body: Body }> {
  const headers = { ...ownHeaders(), ...init.headers };
  const response = await fetch(narrowed(path), { ...init, headers }).catch(() => Promise.reject(noAnswer()));
  caller ??= response.headers.get(CALLER_HEADER);
  noteServerTime(response.headers.get("date"));
  const body = await response.json().catch(() => null);
  if (!response.ok) throw refusal(response.status, body);
  if (body === null && response.status !== 204) throw noAnswer();
  answers.dispatchEvent(new Event("answer"));
  return { status: response.status, body };
}

export async function get<Body>(path: string, signal = new AbortController().signal): Promise<Body> {
  return (await request<Body>(path, { signal: AbortSignal.any([signal, AbortSignal.timeout(READ_TIMEOUT_MS)]) })).body;
}

export function send<Body>(method: string, path: string, json?: object) {
  changes++;
  return request<Body>(path, {
    method,
    ...(json && { headers: { "content-type": "application/json" }, body: JSON.stringify(json) }),
  });
}

export type Upload = { file: File; fields?: Record<string, string>; onProgress: (part: number) => void };

/** Through XMLHttpRequest, because fetch cannot tell how much has been sent. */
export function upload<Body>(method: string, path: string, { file, fields = {}, onProgress }: Upload) {
  changes++;
  return new Promise<{ status: number; body: Body }>((resolve, reject) => {
    // A browser that is refused in the middle of sending reports a broken connection, and never the reason.
    if (file.size > MAX_FILE_BYTES) throw new ApiError(413, FILE_TOO_LARGE);
    const form = new FormData();
    for (const [name, value] of Object.entries(fields)) form.set(name, value);
    form.set("file", file);

    const xhr = new XMLHttpRequest();
    xhr.open(method, narrowed(path));
    for (const [name, value] of Object.entries(ownHeaders())) xhr.setRequestHeader(name, value);
    xhr.responseType = "json";
    xhr.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    xhr.onerror = () => reject(noAnswer());
    xhr.onload = () =>
      xhr.status < 300
        ? resolve({ status: xhr.status, body: xhr.response })
        : reject(refusal(xhr.status, xhr.response));
    xhr.send(form);
  });
}
