import type { PGlite } from "@electric-sql/pglite";
import { message, QUERY, READY_AND_IDLE, SYNC } from "./wire.js";

/** Everyone waits for a client that is silent in mid-transaction. This is the ledger's limit on PostgreSQL too. */
const SILENCE_LIMIT_MS = 10_000;

/** A Sync alone would commit a statement that was executed outside BEGIN, so an error comes first. */
const ROLL_BACK = Buffer.concat([message("P", "\0not sql\0\0\0"), message("S"), message("Q", "rollback\0")]);

export interface Client {
  /** Messages that Postgres has yet to see. */
  inbox: Buffer[];
  send(bytes: Buffer): void;
  /** Hangs up with an error, and leaves the session. */
  dismiss(code: string, text: string): void;
}

type Chore = () => Promise<void>;

/**
 * PGlite's only session, lent out one transaction at a time, in order of arrival. A client holds it from its first
 * message until Postgres is idle again, so that the statements and portals of two clients never meet.
 */
export class Session {
  readonly #pglite: PGlite;
  readonly #line = new Set<Client | Chore>();
  #holder: Client | Chore | undefined;
  readonly #silence = setTimeout(() => {
    if (typeof this.#holder === "object") {
      this.#holder.dismiss("25P03", "terminating connection due to idle-in-transaction timeout");
    }
  }, SILENCE_LIMIT_MS);

  /** Called after each of a client's transactions. */
  onUsed = () => {};

  constructor(pglite: PGlite) {
    this.#pglite = pglite;
  }

  /** Runs what is in the client's inbox, now or when its turn comes. */
  serve(client: Client): void {
    if (this.#holder !== client && client.inbox.length > 0) this.#line.add(client);
    if (this.#holder === client || !this.#holder) this.#advance();
  }

  isWaiting(client: Client): boolean {
    return this.#line.has(client);
  }

  /** Forgets a client, and rolls back what it left open. */
  leave(client: Client): void {
    this.#line.delete(client);
    if (this.#holder !== client) return;
    this.exchange(ROLL_BACK);
    this.#holder = undefined;
    this.#advance();
  }

  /** Waits in line like a client, then gives `work` the database to itself. */
  borrow<T>(work: (pglite: PGlite) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#line.add(() => work(this.#pglite).then(resolve, reject));
      if (!this.#holder) this.#advance();
    });
  }

  /** Gives Postgres whole messages and returns its replies. */
  exchange(messages: Buffer): Buffer {
    const replies: Buffer[] = [];
    // It has finished by the time it returns. Its synchronous twin parses every reply and keeps them all for ever.
    void this.#pglite.execProtocolRawStream(messages, {
      syncToFs: false,
      onRawData: (bytes) => replies.push(Buffer.from(bytes)),
    });
    return joined(replies);
  }

  #advance(): void {
    for (;;) {
      const [first] = this.#line;
      const holder = this.#holder ?? first;
      if (!holder) return;
      this.#line.delete(holder);
      this.#holder = holder;
      if (typeof holder === "function") {
        void holder().then(() => {
          this.#holder = undefined;
          this.#advance();
        });
        return;
      }
      if (!this.#runUntilIdle(holder)) {
        this.#silence.refresh();
        return;
      }
      this.#holder = undefined;
      if (holder.inbox.length > 0) this.#line.add(holder);
      this.onUsed();
    }
  }

  /** False if the client's messages ran out in mid-transaction. */
  #runUntilIdle(client: Client): boolean {
    while (client.inbox.length > 0) {
      // Only these two are answered with ReadyForQuery, and then it is the last reply.
      const last = client.inbox.findIndex(([type]) => type === SYNC || type === QUERY);
      const replies = this.exchange(joined(client.inbox.splice(0, last < 0 ? client.inbox.length : last + 1)));
      client.send(replies);
      if (last >= 0 && replies.subarray(-READY_AND_IDLE.length).equals(READY_AND_IDLE)) return true;
    }
    return false;
  }
}

const joined = (parts: Buffer[]) => (parts.length === 1 && parts[0]) || Buffer.concat(parts);
