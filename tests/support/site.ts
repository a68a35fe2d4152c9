import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

export type Reply = (response: ServerResponse, request: IncomingMessage) => unknown;

const SENTENCES =
  "Beekeepers in the valley move their hives to the orchards in April, when the pear trees flower. " +
  "The bees then gather nectar for three weeks, and the honey from that season is pale and mild. ";

export function articleHtml({ title = "Spring among the hives", word = "", head = "" } = {}) {
  const paragraphs = `<p>${SENTENCES.repeat(2)}</p>`.repeat(4);
  return `<!doctype html><title>${title}</title>${head}<article><h1>${title}</h1><p>${word} ${SENTENCES}</p>${paragraphs}</article>`;
}

export const reply = {
  status:
    (code: number, headers = {}): Reply =>
    (response) =>
      response.writeHead(code, headers).end(),
  body:
    (body: string | Uint8Array, type: string, headers = {}): Reply =>
    (response) =>
      response.writeHead(200, { "content-type": type, ...headers }).end(body),
  article: (options = {}): Reply => reply.body(articleHtml(options), "text/html; charset=utf-8"),
  never: (): Reply => () => {},
  after:
    (signal: Promise<unknown>, then: Reply): Reply =>
    (response, request) =>
      signal.then(() => then(response, request)),
};

/** A promise for `reply.after`, and the function that settles it. */
export function latch() {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  return { released, release };
}

/** A web site on loopback whose every address answers from a script. */
export async function startSite(host = "127.0.0.1") {
  const scripts = new Map<string, { replies: Reply[]; requests: number[] }>();
  const server = createServer((request, response) => {
    const script = scripts.get(new URL(request.url ?? "/", "http://site").pathname);
    if (!script) return reply.status(404)(response, request);
    const turn = Math.min(script.requests.push(Date.now()), script.replies.length);
    script.replies[turn - 1](response, request);
  });
  await once(server.listen(0, host), "listening");
  const origin = `http://${host}:${(server.address() as AddressInfo).port}`;

  return {
    origin,
    /** A new address that gives `replies` in order, the last one for ever. `requests` holds the time of each request. */
    address(...replies: Reply[]) {
      const path = `/${randomUUID()}`;
      const requests: number[] = [];
      scripts.set(path, { replies, requests });
      return { url: origin + path, requests };
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
