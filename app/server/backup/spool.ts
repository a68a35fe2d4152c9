import { randomUUID } from "node:crypto";
import { type FileHandle, open, unlink } from "node:fs/promises";
import { join } from "node:path";
import { Room } from "./room.js";

export type Extent = { position: number; length: number };

/** A private file with no name, so that not even a killed process leaves it behind. */
export class Spool {
  readonly #file: FileHandle;
  readonly #room: Room;
  #size = 0;

  private constructor(file: FileHandle, room: Room) {
    this.#file = file;
    this.#room = room;
  }

  static async open(folder: string): Promise<Spool> {
    const path = join(folder, `intake-spool-${randomUUID()}`);
    const remedy = "Free some space, or start Intake with TMPDIR set to a folder on a disk that has room.";
    const room = new Room(folder, "the copy that a backup first makes there", remedy);
    const file = await open(path, "ax+", 0o600).catch(room.explain);
    await unlink(path);
    return new Spool(file, room);
  }

  async append(bytes: Buffer): Promise<Extent> {
    const position = this.#size;
    await this.#room.expect(bytes.length);
    await this.#file.appendFile(bytes).catch(this.#room.explain);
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
