import { randomUUID } from "node:crypto";
import { type FileHandle, open, unlink } from "node:fs/promises";
import { join } from "node:path";

export type Extent = { position: number; length: number };

/** A private file with no name, so that not even a killed process leaves it behind. */
export class Spool {
  readonly #file: FileHandle;
  #size = 0;

  private constructor(file: FileHandle) {
    this.#file = file;
  }

  static async open(folder: string): Promise<Spool> {
    const path = join(folder, `intake-spool-${randomUUID()}`);
    const file = await open(path, "ax+", 0o600);
    await unlink(path);
    return new Spool(file);
  }

  async append(bytes: Buffer): Promise<Extent> {
    const position = this.#size;
    await this.#file.appendFile(bytes);
    this.#size += bytes.length;
    return { position, length: bytes.length };
  }

  async read({ position, length }: Extent): Promise<Buffer> {
    const { buffer, bytesRead } = await this.#file.read(Buffer.allocUnsafe(length), 0, length, position);
    return buffer.subarray(0, bytesRead);
  }

  close(): Promise<void> {
    return this.#file.close();
  }
}
