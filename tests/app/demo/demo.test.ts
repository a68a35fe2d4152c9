import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { cleanEnv, MAIN, until } from "../../support/product.js";
import { reply, startSite } from "../../support/site.js";

test("the demo shows each kind of trouble, uses nothing of the user's, and cleans up on Ctrl-C", async () => {
  const site = await startSite();
  const webhook = site.address(reply.status(200));
  const demo = spawn(process.execPath, [join(MAIN, "../../demo/main.js")], {
    env: cleanEnv({
      DATABASE_URL: "postgres://127.0.0.1:2/mine",
      TRIGGER_SECRET_KEY: "tr_prod_mine",
      INTAKE_WEBHOOK_URL: webhook.url,
      INTAKE_WEBHOOK_SECRET: "whsec_bWluZQ==",
    }),
    stdio: ["ignore", "pipe", "inherit"],
    // A group of its own, to be signalled as a terminal does.
    detached: true,
  });
  onTestFinished(() => {
    demo.kill();
    site.close();
  });
  let output = "";
  demo.stdout.on("data", (chunk) => {
    output += chunk;
  });
  const url = await until("the guide", () => /running at (\S+)\n/.exec(output)?.[1]);

  const seen = new Set();
  async function look() {
    for (const { host, status, failure, activity, progress, kind, coverUrl } of (
      await (await fetch(`${url}/api/items`)).json()
    ).items) {
      if (failure) seen.add(failure.reason);
      if (activity?.state === "retry_wait") seen.add(activity.waitWasRequested ? "a requested wait" : "a retry");
      if (activity?.hold?.dependency === "localhost") seen.add("an outage");
      if (host === "localhost") seen.add(`an imported item is ${status}`);
      if (progress) seen.add("a scan");
      if (kind === "article" && coverUrl) seen.add("an article with a cover");
    }
    return [...seen].sort();
  }
  await expect
    .poll(look, { interval: 250, timeout: 150_000 })
    .toEqual(
      expect.arrayContaining([
        ...["an outage", "an imported item is completed"],
        ...["a retry", "a requested wait", "a scan", "an article with a cover", "crashed", "file_unreadable"],
        ...[
          "source_not_found",
          "source_blocked",
          "source_rejected",
          "fetch_refused",
          "too_large",
          "unsupported_content",
        ],
      ]),
    );
  expect(seen).not.toContain("an imported item is failed");
  expect(webhook.requests).toEqual([]);

  const [, folder] = /Starting the demo in (.*)/.exec(output);
  expect(existsSync(join(folder, "data"))).toBe(true);
  process.kill(-demo.pid, "SIGINT");
  expect(await once(demo, "close")).toEqual([0, null]);
  expect(existsSync(folder)).toBe(false);
}, 240_000);
