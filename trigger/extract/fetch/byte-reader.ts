import { malformed, truncated } from "./errors.js";

const LINE_FEED = 0x0a;

/** Reads a stream by lines, by counted bytes or as it comes, and holds no more of it than the caller asks for. */
export class ByteReader {
  readonly #source: AsyncIterator<Buffer>;
  readonly #unread: Buffer[] = [];

  constructor(source: AsyncIterable<Buffer>) {
    this.#source = source[Symbol.asyncIterator]();
  }

  /** Whatever comes next, up to `most` bytes. Undefined at the end. */
  async read(most = Infinity): Promise<Buffer | undefined> {
    const piece: Buffer | undefined = this.#unread.pop() ?? (await this.#source.next()).value;
    if (!piece || piece.length <= most) return piece;
    this.unread(piece.subarray(most));
    return piece.subarray(0, most);
  }

  unread(piece: Buffer): void {
    if (piece.length > 0) this.#unread.push(piece);
  }

  /** The next `count` bytes, or fewer at the end. */
  async take(count: number): Promise<Buffer> {
    const taken = Buffer.alloc(count);
    let size = 0;
    while (size < count) {
      const piece = await this.read(count - size);
      if (!piece) break;
      size += piece.copy(taken, size);
    }
    return taken.subarray(0, size);
  }

  async peek(count: number): Promise<Buffer> {
    const taken = await this.take(count);
    this.unread(taken);
    return taken;
  }

  /** The Latin-1 text up to and including the byte `last`, which must come within `most` bytes. */
  async line(most: number, last = LINE_FEED): Promise<string> {
    for (let text = ""; text.length < most; ) {
      const piece = await this.read(most - text.length);
      if (!piece) throw truncated();
      const end = piece.indexOf(last) + 1;
      text += piece.toString("latin1", 0, end || piece.length);
      if (end === 0) continue;
      this.unread(piece.subarray(end));
      return text;
    }
    throw malformed("A line is too long.");
  }

  /** Exactly `count` bytes as they come, or with no count, all that is left. */
  async *stream(count = Infinity): AsyncGenerator<Buffer> {
    for (let left = count; left > 0; ) {
      const piece = await this.read(left);
      if (!piece && count === Infinity) return;
      if (!piece) throw truncated();
      left -= piece.length;
      yield piece;
    }
  }
}
