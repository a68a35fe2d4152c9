import { once } from "node:events";
import { renameSync, rmSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { connect, createServer, type Socket } from "node:net";
import { openDatabase } from "../../db/connection/connect.js";
import { scratchSocketDir, socketIn, urlOf } from "../../db/embedded/socket.js";
import { type EmbeddedDatabase, startEmbeddedDatabase } from "../../db/embedded/start.js";
import * as wire from "../../db/embedded/wire.js";
import { resetEngine } from "../../db/ledger/functions/sweep.js";
import { call } from "../../db/ledger/transition.js";
import { inspectLedger, runMigrations } from "../../db/migrations/migrate.js";
import { LedgerMismatchError, log } from "../index.js";

export type TestDatabase = {
  url: string;
  /** Until then there can be no item. */
  readonly isInUse: boolean;
  /** Resolves once it is running and migrated. */
  open(): Promise<void>;
  stop(): Promise<void>;
};

type Setup = {
  /** It also gets the tables of links, images and PDFs. */
  content: boolean;
  /** The ledger is not to wake the reaper. */
  isWatched: boolean;
};

async function prepare(url: string, { content, isWatched }: Setup): Promise<void> {
  const db = openDatabase(url, 1);
  try {
    const { hasOtherEngine } = await inspectLedger(db, { kind: "embedded" });
    if (hasOtherEngine) throw new LedgerMismatchError("The test kit needs a database that Trigger.dev does not use.");
    await runMigrations(db, { content });
    await call(db.$client, { subscriptions: [] }, resetEngine, { isWatched });
  } finally {
    await db.$client.end();
  }
}

export async function useDatabase(url: string, setup: Setup): Promise<TestDatabase> {
  await prepare(url, setup);
  return { url, isInUse: true, async open() {}, async stop() {} };
}

function expectPGlite(): void {
  try {
    createRequire(import.meta.url).resolve("@electric-sql/pglite");
  } catch {
    throw new Error(
      "Items need a database. Run `npm install --save-dev @electric-sql/pglite`, or give startTestKit a databaseUrl.",
    );
  }
}

/**
 * A new database in memory, which starts when something first connects to it. Until it is ready, its address belongs to
 * a stand-in that makes clients wait.
 */
export async function databaseOnDemand(setup: Setup): Promise<TestDatabase> {
  const [publicDir, ownDir] = [scratchSocketDir(), scratchSocketDir()];
  let embedded: EmbeddedDatabase | undefined;
  let opening: Promise<void> | undefined;

  async function start(): Promise<void> {
    expectPGlite();
    embedded = await startEmbeddedDatabase({ socketDir: ownDir, onProblem: (message) => log.error(message) });
    await prepare(embedded.url, setup);
    // Later clients connect directly. A rename leaves no moment in which the address is missing.
    const link = `${socketIn(publicDir)}.link`;
    symlinkSync(socketIn(ownDir), link);
    renameSync(link, socketIn(publicDir));
  }
  function open(): Promise<void> {
    opening ??= start();
    return opening;
  }

  const clients = new Set<Socket>();
  const standIn = createServer((client) => {
    clients.add(client.on("error", () => {}));
    void holdClient(client, socketIn(ownDir), open());
  });
  await once(standIn.listen(socketIn(publicDir)), "listening");

  return {
    url: urlOf(publicDir),
    get isInUse() {
      return opening !== undefined;
    },
    open,
    async stop() {
      standIn.close();
      for (const client of clients) client.destroy();
      await opening?.catch(() => {});
      await embedded?.stop();
      for (const dir of [publicDir, ownDir]) rmSync(dir, { recursive: true, force: true });
    },
  };
}

/** Resolves with the first message that `isLast` accepts, and leaves the socket paused after it. */
function readUntil(socket: Socket, typed: boolean, isLast: (message: Buffer) => boolean): Promise<Buffer> {
  const reader = new wire.MessageReader();
  return new Promise((resolve, reject) => {
    function onData(chunk: Buffer) {
      try {
        reader.push(chunk);
        for (let message = reader.next(typed); message; message = reader.next(typed)) {
          if (!isLast(message)) continue;
          socket.off("data", onData).pause();
          return resolve(message);
        }
      } catch (error) {
        reject(error);
      }
    }
    socket.on("data", onData).once("error", reject);
  });
}

const AUTHENTICATION_OK = wire.message("R", Buffer.alloc(4));

/**
 * Greets a client at once, because a driver gives up on a connection within seconds, and is patient with a query.
 * Once the database is ready, the two are joined.
 */
async function holdClient(client: Socket, path: string, ready: Promise<void>): Promise<void> {
  try {
    const greeting = readUntil(client, false, (packet) => {
      const wantsEncryption = wire.ENCRYPTION_REQUESTS.includes(packet.readInt32BE(4));
      client.write(wantsEncryption ? "N" : Buffer.concat([AUTHENTICATION_OK, wire.READY_AND_IDLE]));
      return !wantsEncryption;
    });
    const [startup] = await Promise.all([greeting, ready]);
    if (client.destroyed) return;
    const database = connect(path).on("close", () => client.end());
    client.on("close", () => database.destroy());
    database.on("error", () => {}).write(startup);
    // Of the database's own greeting, the client still lacks only the settings, which may come at any time.
    await readUntil(database, true, (message) => {
      const type = message.toString("latin1", 0, 1);
      if (type === "S") client.write(message);
      return type === "Z";
    });
    client.pipe(database).pipe(client);
  } catch (error) {
    client.resume().end(wire.fatalError("0A000", (error as Error).message));
  }
}
