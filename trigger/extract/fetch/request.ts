import { validateHeaderValue } from "node:http";
import { isIP } from "node:net";
import { addAbortSignal } from "node:stream";
import { connect as connectSecurely } from "node:tls";
import { guardedConnect, socketHost } from "./guard.js";
import { type Reply, readReply } from "./reply.js";

const HEADERS = {
  "user-agent": "Mozilla/5.0 (compatible; Intake/1.0)",
  "accept-encoding": "gzip, deflate, br",
  "accept-language": "en,*;q=0.5",
  // Told to close, a server may mark the end of a body by hanging up, and one that was cut off would look whole.
  connection: "keep-alive",
};

/** One GET request on a connection of its own, which lasts until `signal` is aborted or the reply is closed. */
export async function send(
  url: URL,
  headers: Record<string, string>,
  signal: AbortSignal,
): Promise<Reply & { close(): void }> {
  const fields = Object.entries({ host: url.host, ...HEADERS, ...headers }).map(([name, value]) => {
    validateHeaderValue(name, value);
    return `${name}: ${value}\r\n`;
  });

  const host = socketHost(url);
  const plain = await guardedConnect(url, signal);
  const servername = isIP(host) ? undefined : host.replace(/\.$/, "");
  const socket = url.protocol === "https:" ? connectSecurely({ socket: plain, host, servername }) : plain;
  // This also listens for the socket's errors, so a reset after the response cannot bring the process down.
  addAbortSignal(signal, socket);
  // A parsed URL's path and query hold no space or control character.
  socket.write(`GET ${url.pathname}${url.search} HTTP/1.1\r\n${fields.join("")}\r\n`, "latin1");
  return { ...(await readReply(socket)), close: () => socket.destroy() };
}
