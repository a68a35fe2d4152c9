import { randomBytes } from "node:crypto";
import type { Clock } from "./clock.js";
import { durationMs } from "./duration.js";

/** An idempotency key, which expires by its holder's clock. */
export type Key = { name: string; clock: Clock; expiresAt: number };

export const newId = (prefix: string) => `${prefix}_${randomBytes(12).toString("hex")}`;

export function createKey(name: string | undefined, ttl: string | undefined, clock: Clock): Key | undefined {
  if (!name) return undefined;
  return { name, clock, expiresAt: clock.now() + (durationMs("idempotencyKeyTTL", ttl) ?? Infinity) };
}

/** Entries by id and by idempotency key. Only so many are kept once they are retired, so that memory stays flat. */
export class Store<Entry extends { id: string; key?: Key }> {
  readonly #byId = new Map<string, Entry>();
  readonly #byKey = new Map<string, Entry>();
  /** When each was retired, oldest first. */
  readonly #retired = new Map<Entry, number>();

  constructor(readonly keep: { most: number; forMs?: number }) {}

  get(id: string | undefined): Entry | undefined {
    return id === undefined ? undefined : this.#byId.get(id);
  }

  withKey(name: string | undefined): Entry | undefined {
    const entry = name === undefined ? undefined : this.#byKey.get(name);
    return entry?.key && entry.key.clock.now() < entry.key.expiresAt ? entry : undefined;
  }

  /** Oldest first. */
  all(): Entry[] {
    return [...this.#byId.values()];
  }

  add(entry: Entry): void {
    this.#byId.set(entry.id, entry);
    if (entry.key) this.#byKey.set(entry.key.name, entry);
  }

  freeKey(entry: Entry): void {
    if (entry.key && this.#byKey.get(entry.key.name) === entry) this.#byKey.delete(entry.key.name);
  }

  /** For tests: frees the keys that were given out on these clocks. */
  freeKeysOn(clocks: Set<Clock>): void {
    for (const entry of this.#byKey.values()) if (entry.key && clocks.has(entry.key.clock)) this.freeKey(entry);
  }

  retire(entry: Entry): void {
    const { most, forMs = Infinity } = this.keep;
    this.#retired.set(entry, Date.now());
    for (const [oldest, retiredAt] of this.#retired) {
      if (this.#retired.size <= most && Date.now() - retiredAt < forMs) return;
      this.delete(oldest);
    }
  }

  delete(entry: Entry): void {
    this.freeKey(entry);
    this.#byId.delete(entry.id);
    this.#retired.delete(entry);
  }
}
