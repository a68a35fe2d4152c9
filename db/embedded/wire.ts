// The little of Postgres's wire protocol that the bridge needs: postgresql.org/docs/current/protocol-message-formats.html

export const QUERY = "Q".charCodeAt(0);
export const PARSE = "P".charCodeAt(0);
export const SYNC = "S".charCodeAt(0);
export const TERMINATE = "X".charCodeAt(0);

/** A connection's first packet has no type, and one of these codes after its length. */
export const PROTOCOL_3 = 196608;
export const CANCEL_REQUEST = 80877102;
export const ENCRYPTION_REQUESTS = [80877103, 80877104];

export function message(type: string, body: string | Buffer = ""): Buffer {
  const bytes = Buffer.concat([Buffer.from(type), Buffer.alloc(4), Buffer.from(body)]);
  bytes.writeInt32BE(bytes.length - 1, 1);
  return bytes;
}

export function startupPacket(): Buffer {
  const packet = Buffer.concat([Buffer.alloc(8), Buffer.from("user\0postgres\0database\0postgres\0\0")]);
  packet.writeInt32BE(packet.length, 0);
  packet.writeInt32BE(PROTOCOL_3, 4);
  return packet;
}

export const fatalError = (code: string, text: string) => message("E", `SFATAL\0VFATAL\0C${code}\0M${text}\0\0`);

export const READY_AND_IDLE = message("Z", "I");

/** Cuts a stream into messages. A large one is copied once, when its last chunk is in. */
export class MessageReader {
  #chunks: Buffer[] = [];
  #size = 0;
  #needed = 0;

  push(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#size += chunk.length;
  }

  /** The next whole message, if there is one. `typed` is false for a connection's first packet. */
  next(typed: boolean): Buffer | undefined {
    const [lengthAt, shortest] = typed ? [1, 5] : [0, 8];
    if (this.#size < Math.max(this.#needed, shortest)) return undefined;
    const bytes = (this.#chunks.length === 1 && this.#chunks[0]) || Buffer.concat(this.#chunks);
    const length = lengthAt + bytes.readInt32BE(lengthAt);
    if (length < shortest) throw new RangeError("invalid message length");
    const isWhole = length <= bytes.length;
    const rest = isWhole ? bytes.subarray(length) : bytes;
    this.#chunks = rest.length > 0 ? [rest] : [];
    this.#size = rest.length;
    this.#needed = isWhole ? 0 : length;
    return isWhole ? bytes.subarray(0, length) : undefined;
  }
}
