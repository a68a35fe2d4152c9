// A hosted database such as Neon's sleeps, and costs nothing, only while nobody queries it.
import { EventEmitter, once } from "node:events";

/** Long enough for each of the frequent jobs to have its turn. */
const AWAKE_FOR_MS = 20_000;
/** The trash and the other slow chores are seen to at least this often. */
const LONGEST_SLEEP_MS = 6 * 3_600_000;

/** Holds back the server's repeated work while no step is open and no request comes. */
export class Idleness {
  readonly #events = new EventEmitter().setMaxListeners(0);
  #awakeUntil = performance.now() + AWAKE_FOR_MS;
  #alarm: NodeJS.Timeout | undefined;

  constructor(readonly maySleep: boolean) {}

  stayAwake(): void {
    this.#awakeUntil = performance.now() + AWAKE_FOR_MS;
    this.#events.emit("woken");
  }

  /** The ledger needs its next look after so long, or with null, never. */
  wakeIn(ms: number | null): void {
    clearTimeout(this.#alarm);
    this.#alarm = setTimeout(() => this.stayAwake(), Math.min(ms ?? Infinity, LONGEST_SLEEP_MS)).unref();
  }

  async untilAwake(signal: AbortSignal): Promise<void> {
    if (this.maySleep && performance.now() > this.#awakeUntil) await once(this.#events, "woken", { signal });
  }
}
