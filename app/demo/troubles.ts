// The ways in which the demo's site fails.
import type { ServerResponse } from "node:http";
import type { ARTICLES } from "./articles.js";
import { CRASH_HEADER } from "./crash.js";

export type Reply = (response: ServerResponse) => void;

export const RETRY_AFTER_SECONDS = 40;
export const CRASH_AFTER_SECONDS = 15;
export const OUTAGE_SECONDS = 30;

const answer =
  (status: number, headers: Record<string, string | number> = {}, body?: string | Buffer): Reply =>
  (response) =>
    response.writeHead(status, headers).end(body);

const HTML = { "content-type": "text/html" };
const BOT_CHECK = "<!doctype html><title>Just a moment...</title><p>Enable JavaScript and cookies to continue</p>";

/** What an article's address gives, in order, before it gives the article. */
const passing: Partial<Record<keyof typeof ARTICLES, Reply[]>> = {
  tides: [answer(503), answer(503)],
  trains: [answer(429, { "retry-after": RETRY_AFTER_SECONDS })],
  ink: [(response) => response.destroy()],
  lighthouse: [(response) => setTimeout(answer(200, { [CRASH_HEADER]: "now" }), CRASH_AFTER_SECONDS * 1000, response)],
};

/** Addresses that fail every time. They have no page to take a title from. */
const lasting: Record<string, { title: string; reply: Reply }> = {
  gone: { title: "A page that is gone", reply: answer(404) },
  members: { title: "A page for members only", reply: answer(403) },
  guarded: { title: "A page behind a bot check", reply: answer(200, HTML, BOT_CHECK) },
  rejected: { title: "A link that the site rejects", reply: answer(400) },
  loop: { title: "A link that redirects to itself", reply: answer(302, { location: "/loop" }) },
  huge: {
    title: "A page of 25 MB",
    reply: (response) => answer(200, HTML, Buffer.alloc(25 * 2 ** 20, "<p>And more. "))(response),
  },
  archive: {
    title: "A zip archive",
    reply: answer(200, { "content-type": "application/zip" }, "PK\x03\x04".padEnd(200, "\0")),
  },
  down: { title: "A site that stays down", reply: answer(500) },
};

export const TROUBLES = { passing, lasting };

/** Puts replies behind one outage, which begins with the first request for any of them. */
export function planOutage(): (afterwards: Reply) => Reply {
  let endsAt: number | undefined;
  return (afterwards) => (response) => {
    endsAt ??= Date.now() + OUTAGE_SECONDS * 1000;
    (Date.now() < endsAt ? answer(503) : afterwards)(response);
  };
}
