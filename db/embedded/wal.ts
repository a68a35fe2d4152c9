// PGlite has no checkpointer to notice that the WAL is growing, and no second session from which to cancel a statement.
// Both are done here, through its internals.
import type { PGlite } from "@electric-sql/pglite";

const STEP_BYTES = 8 * 1024 * 1024;
const SEGMENT = /\/pg_wal\/[\dA-F]{24}$/;
const QUERY_CANCELED = "57014";

type Internals = {
  FS: { write(stream: { path: string }, ...rest: unknown[]): number };
  HEAPU8: Uint8Array;
  /** The addresses of the two flags that Postgres sets when it gets SIGINT. */
  _QueryCancelPending: number;
  _InterruptPending: number;
};

/** Counts what Postgres writes to its WAL, in steps of 8 MB. */
export class WalMeter {
  readonly #pglite: PGlite;
  readonly #internals: Internals;
  #bytes = 0;
  #mayCancel = false;

  /** `onStep` is called in the middle of a statement, so it must not use the database at once. */
  constructor(pglite: PGlite, onStep: () => void) {
    this.#pglite = pglite;
    this.#internals = pglite.Module as unknown as Internals;
    const { FS } = this.#internals;
    const { write } = FS;
    FS.write = (stream, ...rest) => {
      const length = write(stream, ...rest);
      if (SEGMENT.test(stream.path)) this.#bytes += length;
      if (this.#bytes < STEP_BYTES) return length;
      this.#bytes = 0;
      if (this.#mayCancel) this.#requestCancel(true);
      onStep();
      return length;
    };
  }

  /** Runs a command until it ends or the next step of WAL is full. False if it was cancelled for that. */
  async runOneStep(command: string): Promise<boolean> {
    this.#mayCancel = true;
    try {
      await this.#pglite.query(command);
      return true;
    } catch (error) {
      if ((error as { code?: string }).code !== QUERY_CANCELED) throw error;
      return false;
    } finally {
      this.#mayCancel = false;
      // A request that came as the command ended must not hit the next statement.
      this.#requestCancel(false);
    }
  }

  #requestCancel(isWanted: boolean): void {
    const { HEAPU8, _QueryCancelPending, _InterruptPending } = this.#internals;
    HEAPU8[_QueryCancelPending] = Number(isWanted);
    if (isWanted) HEAPU8[_InterruptPending] = 1;
  }
}
