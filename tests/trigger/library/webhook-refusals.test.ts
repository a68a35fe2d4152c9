import { afterAll, expect, test, vi } from "vitest";
import { log, webhookObserver } from "../../../trigger/index.js";
import { reply, startSite } from "../../support/site.js";

const site = await startSite();
afterAll(site.close);
const secretOf = (bytes: number) => `whsec_${Buffer.alloc(bytes, 7).toString("base64")}`;

function refusalOf(status: number, headers = {}) {
  const { onFailed } = webhookObserver({ url: site.address(reply.status(status, headers)).url, secret: secretOf(24) });
  return onFailed({ id: "event" }, { signal: new AbortController().signal }).catch((error) => error);
}

test.each([
  [429, { "retry-after": "120" }, 120],
  [503, { "retry-after": "Tue, 01 Jan 2030 15:01:00 GMT", date: "Tue, 01 Jan 2030 15:00:00 GMT" }, 60],
  [429, {}, 60],
  [429, { "retry-after": "soon" }, 60],
  [429, { "retry-after": "9".repeat(400) }, 86_400],
  [410, {}, 3600],
])("a %i asks for a pause (%#)", async (status, headers, seconds) => {
  const sentAt = Date.now();
  const pausedFrom = (await refusalOf(status, headers)).notBefore - seconds * 1000;
  expect(pausedFrom).toBeGreaterThanOrEqual(sentAt);
  expect(pausedFrom).toBeLessThanOrEqual(Date.now());
});

test("any other refusal is left to the usual back-off", async () => {
  expect(await refusalOf(500)).toMatchObject({ message: expect.stringContaining("500"), notBefore: undefined });
});

test("a receiver that is gone is logged with the way to remove it", async () => {
  const logged = vi.spyOn(log, "error").mockReturnValue();
  await refusalOf(410);
  expect(logged).toHaveBeenCalledWith(expect.anything(), expect.stringContaining("intake forget-observer"));
});

test("a secret of under 24 bytes is refused", () => {
  expect(() => webhookObserver({ url: site.origin, secret: secretOf(23) })).toThrow("at least 24 bytes");
});
