import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { TestNetwork } from "../../../trigger/testing/network.js";

beforeEach(() => {
  vi.stubGlobal(
    "fetch",
    vi.fn(async () => new Response("real")),
  );
});
afterEach(() => vi.unstubAllGlobals());

test.each([
  [undefined, false, "https://bank.test/pay", "unanswered"],
  [undefined, true, "https://bank.test/pay", "error"],
  [undefined, true, "http://127.0.0.1/pay", "response"],
  [["bank.test"], true, "https://bank.test/pay", "response"],
  [["bank.test"], false, "https://bank.test/pay", "unanswered"],
  [["bank.test"], false, "https://mail.test/send", "error"],
])("with allowNetwork %j, exploring %s, a worker's request to %s is: %s", async (allowed, isExploring, url, is) => {
  const network = new TestNetwork(allowed);
  if (isExploring) network.interceptor = ({ send }) => send();

  expect(await network.carryForProcess({ url, method: "POST", headers: [] }, {})).toMatchObject({ is });
  expect(fetch).toHaveBeenCalledTimes(is === "response" ? 1 : 0);
});
