import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { networkFailure, statusFailure } from "../../../../trigger/extract/fetch/errors.js";
import { classifyFailure } from "../../../../trigger/library/failures.js";

const NOW = Date.parse("2030-01-01T12:00:00Z");
beforeEach(() => void vi.useFakeTimers({ now: NOW }));
afterEach(() => void vi.useRealTimers());

test.each([
  [[401, 403, 429, 451], "source_blocked", true],
  [[404, 410], "source_not_found", true],
  [[408, 500, 503, 522], "source_unreachable", false],
  [[400, 405, 418], "source_rejected", true],
])("statuses %j are %s", (statuses, reason, permanent) => {
  for (const status of statuses) {
    expect(classifyFailure(statusFailure("example.com", status, {}))).toMatchObject({ reason, permanent });
  }
});

test.each([
  [{ "retry-after": "0" }, 0],
  [{ "retry-after": "3600" }, 3600],
  [{ "retry-after": "Tue, 01 Jan 2030 12:01:00 GMT" }, 60],
  [{ "retry-after": "Tue Jan  1 12:01:00 2030" }, 60],
  [{ "retry-after": "Tue, 01 Jan 2030 11:00:00 GMT" }, 0],
  [{ "retry-after": "Tue, 01 Jan 2030 15:01:00 GMT", date: "Tue, 01 Jan 2030 15:00:00 GMT" }, 60],
])("%j asks for a wait of %i s", (headers, seconds) => {
  for (const status of [429, 503]) {
    const failure = classifyFailure(statusFailure("example.com", status, headers));
    expect(failure).toMatchObject({ permanent: false, notBefore: new Date(NOW + seconds * 1000) });
  }
});

test.each(["3601", "9".repeat(400), "-5", "soon", ""])("an unusable Retry-After counts as none (%#)", (value) => {
  const [throttled, down] = [429, 503].map((status) => statusFailure("example.com", status, { "retry-after": value }));
  expect([classifyFailure(throttled).permanent, classifyFailure(down).permanent]).toEqual([true, false]);
  expect([throttled.notBefore, down.notBefore]).toEqual([undefined, undefined]);
});

const systemError = (code: string) => Object.assign(new Error(code), { code });

test.each([
  ["ENOTFOUND", "source_not_found"],
  ["EAI_AGAIN", "source_unreachable"],
  ["ENETUNREACH", "source_unreachable"],
  ["ECONNREFUSED", "source_unreachable"],
  ["ECONNRESET", "source_unreachable"],
  ["CERT_HAS_EXPIRED", "source_rejected"],
  ["ERR_TLS_CERT_ALTNAME_INVALID", "source_rejected"],
])("%s is %s", (code, reason) => {
  const error = networkFailure("example.com", systemError(code));
  expect(classifyFailure(error).reason).toBe(reason);
});

test("a refusal from one of a host's addresses is what is reported", () => {
  const error = networkFailure("example.com", new AggregateError(["ENETUNREACH", "ECONNREFUSED"].map(systemError)));
  expect(classifyFailure(error).message).toBe("example.com refused the connection.");
});

test("our own faults are not blamed on the source", () => {
  for (const error of [systemError("EMFILE"), new TypeError("a bug")])
    expect(networkFailure("example.com", error)).toBe(error);
});
