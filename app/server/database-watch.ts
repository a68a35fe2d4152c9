// Tells a frozen database from a slow request. To the request itself they look the same, so the database is asked.
import { openPool } from "../../db/connection/pool.js";
import { afterAwake } from "../../trigger/extract/awake-timer.js";
import { Refusal } from "./refusal.js";

/** Most requests are over sooner, and so cost no ping. */
const PING_EVERY_MS = 1000;
const PATIENCE_MS = 3000;

/** Settles once the database has shown any sign of life, or is known to be down, which requests find out by themselves. */
export type Ping = () => Promise<unknown>;

/** On a connection of its own, because the pool's may all be busy. */
export async function pingPostgres(url: string): Promise<void> {
  const sql = openPool(url, { max: 1, connect_timeout: 10, query_timeout: 10 });
  await sql`select`.finally(() => void sql.end({ timeout: 1 }));
}

export const databaseUnavailable = () =>
  new Refusal(503, "database_unavailable", "The database is not answering. Try again shortly.");

export class DatabaseWatch {
  readonly #ping: Ping;
  /** The verdict on the ping that is out, which all requests share. */
  #answers: Promise<boolean> | undefined;
  #isFrozen = false;

  constructor(ping: Ping) {
    this.#ping = ping;
  }

  /** Waits for `work` for as long as the database is alive. Work that is given up on may still finish later. */
  async during<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.#isFrozen) throw databaseUnavailable();
    let timer: NodeJS.Timeout | undefined;
    const frozen = new Promise<never>((_, reject) => {
      timer = setInterval(async () => (await this.#ask()) || reject(databaseUnavailable()), PING_EVERY_MS);
    });
    return Promise.race([work(), frozen]).finally(() => clearInterval(timer));
  }

  #ask(): Promise<boolean> {
    this.#answers ??= new Promise((resolve) => {
      const cancel = afterAwake(PATIENCE_MS, () => {
        this.#isFrozen = true;
        resolve(false);
      });
      void Promise.allSettled([this.#ping()]).then(() => {
        cancel();
        this.#isFrozen = false;
        this.#answers = undefined;
        resolve(true);
      });
    });
    return this.#answers;
  }
}
