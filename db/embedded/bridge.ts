import { randomBytes } from "node:crypto";
import { createServer, type Server, type Socket } from "node:net";
import type { Client, Session } from "./session.js";
import { StatementNames } from "./statement-names.js";
import * as wire from "./wire.js";

/** A Postgres server whose connections all share one session. */
export class Bridge {
  readonly server: Server = createServer((socket) => this.#accept(socket));
  readonly #session: Session;
  /** By the key with which each can be cancelled. */
  readonly #clients = new Map<string, Client>();
  /** Postgres is greeted once and its answer replayed, so that connecting never waits for the session. */
  readonly #greeting: Buffer[] = [];
  /** The session's own, which tells a client that its prepared statements will be there. */
  readonly #pid = Buffer.alloc(4);
  #accepted = 0;

  constructor(session: Session) {
    this.#session = session;
    const replies = new wire.MessageReader();
    replies.push(session.exchange(wire.startupPacket()));
    for (let reply = replies.next(true); reply; reply = replies.next(true)) {
      // AuthenticationOk and ParameterStatus.
      if ("RS".includes(reply.toString("latin1", 0, 1))) this.#greeting.push(reply);
      if (reply.toString("latin1", 0, 1) === "K") reply.copy(this.#pid, 0, 5, 9);
    }
  }

  close(): void {
    this.server.close();
    // Those in line go first, or the holder's leaving would give them a turn.
    const clients = [...this.#clients.values()];
    for (const client of [...clients.filter((each) => this.#session.isWaiting(each)), ...clients]) {
      client.dismiss("57P01", "the embedded database is stopping");
    }
  }

  #accept(socket: Socket): void {
    const key = Buffer.concat([this.#pid, randomBytes(4)]);
    const statements = new StatementNames(`${this.#accepted++}:`);
    const reader = new wire.MessageReader();
    let greeted = false;

    const leave = () => {
      this.#clients.delete(key.toString("hex"));
      this.#session.leave(client);
      const closes = statements.closeAll();
      if (closes && this.server.listening) void this.#session.borrow(async () => this.#session.exchange(closes));
    };
    const client: Client = {
      inbox: [],
      send: (bytes) => socket.write(bytes),
      dismiss(code, text) {
        if (socket.writable) socket.end(wire.fatalError(code, text));
        leave();
      },
    };

    const receiveFirst = (packet: Buffer) => {
      const code = packet.readInt32BE(4);
      if (code === wire.PROTOCOL_3) {
        greeted = true;
        this.#clients.set(key.toString("hex"), client);
        socket.write(Buffer.concat([...this.#greeting, wire.message("K", key), wire.READY_AND_IDLE]));
      } else if (code === wire.CANCEL_REQUEST) {
        this.#cancel(packet.toString("hex", 8));
        socket.end();
      } else if (wire.ENCRYPTION_REQUESTS.includes(code)) socket.write("N");
      else client.dismiss("0A000", "unsupported frontend protocol");
    };

    socket.on("data", (chunk) => {
      // What a dismissed client still sends belongs to a transaction that is gone.
      if (!socket.writable) return;
      reader.push(chunk);
      try {
        for (let message = reader.next(greeted); message; message = reader.next(greeted)) {
          if (!greeted) receiveFirst(message);
          else if (message[0] === wire.TERMINATE) socket.end();
          else if (copiesFromClient(message))
            return client.dismiss("0A000", "the embedded database has no COPY FROM STDIN");
          else client.inbox.push(statements.translate(message));
        }
      } catch (error) {
        client.dismiss("08P01", (error as Error).message);
        return;
      }
      this.#session.serve(client);
    });
    // An error is followed by "close".
    socket.on("error", () => {}).on("close", leave);
  }

  /**
   * A statement that has begun cannot be interrupted, but one that waits for the session can be withdrawn. Its
   * connection goes with it: if it was a BEGIN, whatever was pipelined behind it must not run on its own.
   */
  #cancel(key: string): void {
    const client = this.#clients.get(key);
    if (client && this.#session.isWaiting(client)) client.dismiss("57014", "canceling statement due to user request");
  }
}

/** PGlite cannot wait for input in mid-statement: it would take the pause for a lost connection, and exit. */
function copiesFromClient(message: Buffer): boolean {
  if (message[0] !== wire.QUERY && message[0] !== wire.PARSE) return false;
  return /^\0?\s*copy\s[^;']*\bfrom\s+stdin\b/i.test(message.toString("latin1", 5, 2048));
}
