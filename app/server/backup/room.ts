import { statfs } from "node:fs/promises";
import { errorCode } from "../../../db/connection/errors.js";
import { ENOUGH_FREE } from "../../../db/embedded/disk.js";
import { Refusal } from "../refusal.js";

const MEGABYTE = 2 ** 20;

/** Some network file systems report no size at all. Nothing is known of them until a write fails. */
export async function freeBytesIn(folder: string): Promise<number> {
  const { blocks, bavail, bsize } = await statfs(folder);
  return blocks > 0 ? bavail * bsize : Number.POSITIVE_INFINITY;
}

/**
 * The disk under a large write, which must stop before it is full, because a database may be on it too. It leaves what
 * the embedded database needs or, where there was little to begin with, half. So a small file can always be written.
 */
export class Room {
  #atFirst?: number;
  #unchecked = Number.POSITIVE_INFINITY;

  /** `purpose` follows "too full for", and `remedy` is a sentence. */
  constructor(
    readonly folder: string,
    readonly purpose: string,
    readonly remedy: string,
  ) {}

  /** Throws unless there is room for so many more bytes. */
  async expect(bytes: number): Promise<void> {
    this.#unchecked += bytes;
    if (this.#unchecked < MEGABYTE / 4) return;
    this.#unchecked = 0;
    const free = await freeBytesIn(this.folder);
    this.#atFirst ??= free;
    if (free - bytes < Math.min(ENOUGH_FREE, this.#atFirst / 2)) throw this.#refusal();
  }

  async *through<Chunk extends Uint8Array>(chunks: AsyncIterable<Chunk>): AsyncGenerator<Chunk> {
    for await (const chunk of chunks) {
      await this.expect(chunk.length);
      yield chunk;
    }
  }

  /** Throws a write's error again, in the same words if a quota or another program has left no room after all. */
  readonly explain = (error: unknown): never => {
    // Node 20 has no name for the error of a quota.
    throw /^(ENOSPC|EDQUOT|Unknown system error -(69|122))$/.test(errorCode(error) ?? "") ? this.#refusal() : error;
  };

  #refusal(): Refusal {
    const had = Number.isFinite(this.#atFirst)
      ? ` It had ${Math.floor(Number(this.#atFirst) / MEGABYTE)} MB free, of which some must stay.`
      : "";
    return new Refusal(
      507,
      "disk_full",
      `The disk of ${this.folder} is too full for ${this.purpose}.${had} ${this.remedy}`,
    );
  }
}
