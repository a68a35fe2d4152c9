import { FILE_TOO_LARGE, MAX_FILE_BYTES } from "../../contract/rules.js";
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

const noAnswer = () => new ApiError(0, "Intake is not answering. Check your connection, and that it is running.");

/** A read that hangs would otherwise stop live updates without a word. */
const READ_TIMEOUT_MS = 30_000;

function refusal(status: number, body: { error?: { code?: string; message?: string } } | null): ApiError {
  // The server answers a page's address with its sign-in form.
  if (status === 401) location.reload();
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
  const response = await fetch(narrowed(path), init).catch(() => Promise.reject(noAnswer()));
  noteServerTime(response.headers.get("date"));
  const body = await response.json().catch(() => null);
  if (!response.ok) throw refusal(response.status, body);
  if (body === null && response.status !== 204) throw noAnswer();
  return { status: response.status, body };
}

export async function get<Body>(path: string, signal = new AbortController().signal): Promise<Body> {
  return (await request<Body>(path, { signal: AbortSignal.any([signal, AbortSignal.timeout(READ_TIMEOUT_MS)]) })).body;
}

export function send<Body>(method: string, path: string, json?: object) {
  return request<Body>(path, {
    method,
    ...(json && { headers: { "content-type": "application/json" }, body: JSON.stringify(json) }),
  });
}

export type Upload = { file: File; fields?: Record<string, string>; onProgress: (part: number) => void };

/** Through XMLHttpRequest, because fetch cannot tell how much has been sent. */
export function upload<Body>(method: string, path: string, { file, fields = {}, onProgress }: Upload) {
  return new Promise<{ status: number; body: Body }>((resolve, reject) => {
    // A browser that is refused in the middle of sending reports a broken connection, and never the reason.
    if (file.size > MAX_FILE_BYTES) throw new ApiError(413, FILE_TOO_LARGE);
    const form = new FormData();
    for (const [name, value] of Object.entries(fields)) form.set(name, value);
    form.set("file", file);

    const xhr = new XMLHttpRequest();
    xhr.open(method, narrowed(path));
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
