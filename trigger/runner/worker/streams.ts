import { ReadableStream } from "node:stream/web";
import { setTimeout as sleep } from "node:timers/promises";
import { StandardRealtimeStreamsManager } from "@trigger.dev/core/v3/workers";
import { unsupported } from "../refusal.js";
import { never } from "./registry.js";

/** How long Trigger.dev keeps an attempt open for the streams that its task did not wait for. */
const PATIENCE_MS = 60_000;

/** Core's writer of streams, which here can be cut off without an error that nothing would catch. */
export class Streams extends StandardRealtimeStreamsManager {
  readonly #writing: Promise<unknown>[] = [];
  readonly #cuts: (() => void)[] = [];
  #isCutOff = false;

  override pipe<Chunk>(
    ...[key, source, options]: Parameters<typeof StandardRealtimeStreamsManager.prototype.pipe<Chunk>>
  ) {
    const start = (controller: TransformStreamDefaultController) => void this.#cuts.push(() => controller.terminate());
    const chunks = ReadableStream.from(source).pipeThrough(new TransformStream<Chunk, Chunk>({ start }) as never);
    const { stream, wait } = super.pipe(key, chunks as AsyncIterable<Chunk>, options);
    const written = wait().finally(() => this.#isCutOff && never());
    this.#writing.push(written.catch(() => {}));
    return { stream, wait: () => written };
  }

  /** Core's own `waitForAllStreams` leaves a timer behind, which would keep a test's process alive for a minute. */
  async finish(): Promise<void> {
    if (this.#writing.length === 0) return;
    await Promise.race([Promise.all(this.#writing), sleep(PATIENCE_MS, undefined, { ref: false })]);
  }

  cutOff(): void {
    this.#isCutOff = true;
    for (const cut of this.#cuts.splice(0)) cut();
  }
}

/** Without a manager, the SDK would let a read of a session wait for ever. Its executor only clears them. */
export const noSessions = new Proxy(
  {},
  {
    get: (_manager, method) => () => {
      if (method !== "clearHandlers") throw unsupported("sessions");
    },
  },
);
