import { setTimeout as sleep } from "node:timers/promises";
import { readStatus, type Scope } from "../../../db/ledger/reads/item.js";
import { ownerIn } from "../../../db/ledger/step-spec.js";
import { database } from "../database.js";

/** The ledger is asked, since LISTEN would not survive a transaction pooler. */
const INTERVAL_MS = 1000;

/**
 * Answers a browser's `EventSource` with the item's status, now and at each change, as JSON with `status`, `reason` and
 * `message`. It goes on until the browser leaves or the item is deleted. A missing item, or another owner's, is a 404.
 *
 * @example
 * export const GET = async (request: Request) => followItem(idIn(request), { owner: await userOf(request) });
 */
export async function followItem(itemId: string, scope: Scope = {}): Promise<Response> {
  ownerIn(scope);
  const read = async () => JSON.stringify(await readStatus(database(), itemId, scope));
  const first = await read();
  if (!first) return new Response(null, { status: 404 });

  const left = new AbortController();
  const event = (status: string) => new TextEncoder().encode(`data: ${status}\n\n`);
  let last = first;
  const body = new ReadableStream({
    start: (stream) => stream.enqueue(event(first)),
    async pull(stream) {
      const sent = last;
      while (last === sent) last = await sleep(INTERVAL_MS, undefined, left).then(read);
      if (last) stream.enqueue(event(last));
      else stream.close();
    },
    cancel: () => left.abort(),
  });
  // nginx and compression would otherwise keep events back.
  const headers = {
    "content-type": "text/event-stream",
    "cache-control": "no-store, no-transform",
    "x-accel-buffering": "no",
  };
  return new Response(body, { headers });
}
