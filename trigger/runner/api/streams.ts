// Version 1 of Trigger.dev's streams: chunks are written as lines of JSON, and read as server-sent events.
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { CreateInputStreamWaitpointRequestBody } from "@trigger.dev/core/v3";
import { z } from "zod/v4";
import type { Engine } from "../engine.js";
import { hasEnded, type Run } from "../run.js";
import type { Waitpoint } from "../waits.js";
import { type ApiRequest, Reply, type Routes, readBody } from "./route.js";
import { nextChange } from "./subscriptions.js";

const DEFAULT_SILENCE_S = 60;

function chunksOf(streams: Run["streams"], key: string): string[] {
  const chunks = streams.get(key) ?? [];
  streams.set(key, chunks);
  return chunks;
}

export function streamRoutes(engine: Engine): Routes {
  /** The waitpoints of each input stream's `wait()`, which its next chunk completes. */
  const waiting = new WeakMap<string[], Waitpoint[]>();

  function targetOf(runId: string, target: string): Run {
    const run = engine.find(runId);
    return engine.runs.get(target === "parent" ? run.parentId : target === "root" ? run.rootId : runId) ?? run;
  }

  /** Makes the stream if it is new, which subscribers of the run hear of. Only its readers hear of a chunk. */
  function write(run: Run, key: string, ...chunks: string[]): void {
    const isNew = !run.streams.has(key);
    chunksOf(run.streams, key).push(...chunks);
    if (isNew) engine.announce(run);
    else engine.changes.emit("change", run);
  }

  /** Sends the chunks until the run has ended, or nothing has come for the time that the reader allows. */
  function read({ headers, gone }: ApiRequest, run: Run, current: () => string[] | undefined): Reply {
    const silenceMs = Number(headers["timeout-seconds"] ?? DEFAULT_SILENCE_S) * 1000;
    const latest = headers["x-trigger-stream-start"] === "latest" ? (current()?.length ?? 0) : 0;
    let next = headers["last-event-id"] ? Number(headers["last-event-id"]) + 1 : latest;
    const hasNews = () => current()?.[next] !== undefined || hasEnded(run);

    async function* events() {
      // A comment, so that the reader has its headers at once.
      yield ": connected\n\n";
      while (hasNews() || (await nextChange(engine, hasNews, silenceMs, gone))) {
        const chunk = current()?.[next];
        if (chunk === undefined) return;
        yield `id: ${next++}\ndata: ${chunk.split(/\r\n?|\n/).join("\ndata: ")}\n\n`;
      }
    }
    return new Reply(events(), { "content-type": "text/event-stream", "x-stream-version": "v1" });
  }

  const complete = (waitpoint: Waitpoint, data: string) =>
    engine.waitpoints.complete(waitpoint, { data, dataType: "application/json" });

  return {
    async "POST /realtime/v1/streams/*/input/*"(request, runId, key) {
      const { data = null } = await readBody(z.object({ data: z.unknown().optional() }), request);
      const run = engine.find(runId);
      if (hasEnded(run)) throw new RangeError("Cannot send to input stream on a completed run");
      const chunks = chunksOf(run.inputs, key);
      chunks.push(JSON.stringify(data));
      engine.changes.emit("change", run);
      for (const waitpoint of waiting.get(chunks)?.splice(0) ?? []) complete(waitpoint, JSON.stringify(data));
      return { ok: true };
    },

    "GET /realtime/v1/streams/*/input/*"(request, runId, key) {
      const run = engine.find(runId);
      return read(request, run, () => run.inputs.get(key));
    },

    async "POST /api/v1/runs/*/input-streams/wait"(request, runId) {
      const body = await readBody(CreateInputStreamWaitpointRequestBody, request);
      const { streamId, timeout, lastSeqNum = -1, ...options } = body;
      const run = engine.find(runId);
      const { waitpoint, isCached } = engine.waitpoints.create("MANUAL", run.clock, { ...options, due: timeout });
      const chunks = chunksOf(run.inputs, streamId);
      const unread = chunks[lastSeqNum + 1];
      if (unread !== undefined) complete(waitpoint, unread);
      else waiting.set(chunks, [...(waiting.get(chunks) ?? []), waitpoint]);
      return { waitpointId: waitpoint.id, isCached };
    },

    "PUT /realtime/v1/streams/*/*/*"(_request, runId, target, key) {
      write(targetOf(runId, target), key);
      return { version: "v1" };
    },

    async "POST /realtime/v1/streams/*/*/*"(request, runId, target, key) {
      const run = targetOf(runId, target);
      for await (const line of createInterface({ input: request })) if (line) write(run, key, line);
      return {};
    },

    async "POST /realtime/v1/streams/*/*/*/append"(request, runId, target, key) {
      write(targetOf(runId, target), key, await text(request));
      return { ok: true };
    },

    "GET /realtime/v1/streams/*/*"(request, runId, key) {
      const run = engine.find(runId);
      return read(request, run, () => run.streams.get(key));
    },
  };
}
