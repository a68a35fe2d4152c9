import type { IncomingHttpHeaders } from "node:http";
import { StepError } from "../../library/failures.js";
import { retryAfterMs } from "../../library/retry-after.js";

/** Intake itself declined to fetch something. Trying again would not help. */
export class SafeFetchError extends StepError {
  constructor(reason: "fetch_refused" | "too_large", message: string) {
    super(reason, message, { permanent: true });
  }
}

export function challenged(host: string): StepError {
  return new StepError("source_blocked", `${host} showed a check for bots in place of the page.`, { permanent: true });
}

const LONGEST_WAIT_MS = 60 * 60 * 1000;

/** What a status other than success or a redirect means. */
export function statusFailure(host: string, status: number, headers: IncomingHttpHeaders): StepError {
  const say = (what: string) => `${host} ${what} (HTTP ${status}).`;
  const wait = retryAfterMs(headers["retry-after"], headers.date) ?? Infinity;
  const notBefore = wait <= LONGEST_WAIT_MS ? new Date(Date.now() + wait) : undefined;
  if (status === 429) {
    return new StepError("source_blocked", say("is limiting requests"), { permanent: !notBefore, notBefore });
  }
  if (status === 408 || (status >= 500 && status < 600)) {
    return new StepError("source_unreachable", say("could not serve this link"), { notBefore });
  }
  if (status === 404 || status === 410) {
    return new StepError("source_not_found", say("has nothing at this link"), { permanent: true });
  }
  // 999 is in no standard, but is what some large sites tell bots.
  if ([401, 403, 451, 999].includes(status)) {
    return new StepError("source_blocked", say(status === 401 ? "asks for a sign-in" : "denied access"), {
      permanent: true,
    });
  }
  return new StepError("source_rejected", say("rejected the request"), { permanent: true });
}

/** A reply ended early. `networkFailure` puts this error and the next into words for users. */
export function truncated(): Error {
  return Object.assign(new Error("The connection closed within the reply."), { code: "TRUNCATED_REPLY" });
}

export function malformed(detail: string): Error {
  return Object.assign(new Error(detail), { code: "MALFORMED_REPLY" });
}

const SILENT = /^(EAI_AGAIN|EAI_FAIL|ENETUNREACH|ENETDOWN|EHOSTUNREACH|EHOSTDOWN|EADDRNOTAVAIL|ETIMEDOUT)$/;
const BAD_CERTIFICATE = /CERT|^UNABLE_TO_|^INVALID_(CA|PURPOSE)$|^(HOSTNAME_MISMATCH|PATH_LENGTH_EXCEEDED)$/;

/** What an error from the network means. Any other, such as running out of file handles, is ours and comes back as is. */
export function networkFailure(host: string, cause: unknown): unknown {
  // A host with several addresses fails once for each. A refusal says the most.
  const errors: NodeJS.ErrnoException[] = cause instanceof AggregateError ? cause.errors : [Object(cause)];
  const { code = "", syscall } = errors.find((error) => error.code === "ECONNREFUSED") ?? errors[0] ?? {};
  const passing = (what: string) => new StepError("source_unreachable", `${host} ${what}.`, { cause });
  const rejected = (what: string) => new StepError("source_rejected", `${host} ${what}.`, { cause, permanent: true });

  if (code === "ENOTFOUND" || (code === "EINVAL" && syscall === "getaddrinfo")) {
    return new StepError("source_not_found", `There is no site called ${host}.`, { cause, permanent: true });
  }
  if (SILENT.test(code)) {
    return passing(syscall === "read" || syscall === "write" ? "stopped answering" : "could not be reached");
  }
  if (code === "ECONNREFUSED") return passing("refused the connection");
  if (/^(ECONNRESET|ECONNABORTED|EPIPE|ERR_STREAM_PREMATURE_CLOSE|TRUNCATED_REPLY|Z_BUF_ERROR)$/.test(code)) {
    return passing("broke off before its answer was complete");
  }
  if (/^(MALFORMED_REPLY|Z_DATA_ERROR|ERR__ERROR_FORMAT)|BAD_RECORD_MAC/.test(code)) {
    return passing("sent a damaged answer");
  }
  if (/^UNABLE_TO_(VERIFY_LEAF_SIGNATURE|GET_ISSUER_CERT)/.test(code)) {
    return rejected(
      "sent an incomplete certificate chain: an intermediate certificate is missing, or its authority is a private one. " +
        "A browser may still open the site, because browsers look for a missing intermediate themselves",
    );
  }
  if (BAD_CERTIFICATE.test(code)) return rejected("has a security certificate that cannot be trusted");
  if (/^(EPROTO$|ERR_SSL_)/.test(code)) return rejected("could not set up a secure connection");
  return cause;
}
