import { message } from "./wire.js";

const STATEMENT = "S".charCodeAt(0);

/** Where a message names a prepared statement, or -1. Describe and Close may name a portal instead. */
function nameAt(type: string, bytes: Buffer): number {
  if (type === "P") return 5;
  if (type === "B") return bytes.indexOf(0, 5) + 1;
  return (type === "D" || type === "C") && bytes[5] === STATEMENT ? 6 : -1;
}

/** One client's prepared statements. On the shared session they get a prefix, so that no two clients' names meet. */
export class StatementNames {
  readonly #prefix: Buffer;
  readonly #prepared = new Set<string>();

  constructor(prefix: string) {
    this.#prefix = Buffer.from(prefix);
  }

  /** The message as the session must see it. */
  translate(bytes: Buffer): Buffer {
    const type = bytes.toString("latin1", 0, 1);
    const at = nameAt(type, bytes);
    if (at <= 0 || !bytes[at]) return bytes;

    const renamed = Buffer.concat([bytes.subarray(0, at), this.#prefix, bytes.subarray(at)]);
    renamed.writeInt32BE(renamed.length - 1, 1);
    if (type === "P") this.#prepared.add(renamed.toString("utf8", at, renamed.indexOf(0, at)));
    return renamed;
  }

  /** The messages that free them all, once the client has gone. */
  closeAll(): Buffer | undefined {
    const closes = [...this.#prepared].map((name) => message("C", `S${name}\0`));
    this.#prepared.clear();
    return closes.length > 0 ? Buffer.concat([...closes, message("S")]) : undefined;
  }
}
