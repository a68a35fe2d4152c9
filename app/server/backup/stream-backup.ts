import { tmpdir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { ENOUGH_FREE } from "../../../db/embedded/disk.js";
import { database } from "../../../trigger/index.js";
import type { Config } from "../config.js";
import { Refusal } from "../refusal.js";
import { takeBackup } from "./back-up.js";
import { pack } from "./format.js";
import { freeBytesIn } from "./room.js";
import { sizeOfTables } from "./tables.js";

/** Well under the minute after which proxies give up on a silent reply. */
const HEARTBEAT_MS = 10_000;
/** Time for the last words to be sent, before the error breaks the connection. */
const FLUSH_MS = 100;

/** The temporary folder is often in memory. So the data folder, which is known to be on a disk, comes first if it has room. */
async function chooseSpoolFolder({ databaseUrl, dataDir }: Config): Promise<string> {
  if (databaseUrl) return tmpdir();
  const free = await freeBytesIn(dataDir);
  const hasRoom = free > (await sizeOfTables(database())) + ENOUGH_FREE;
  return hasRoom || free >= (await freeBytesIn(tmpdir()).catch(() => 0)) ? dataDir : tmpdir();
}

/** The bytes of a backup. While the tables are being copied it gives empty gzip members, which a reader never sees. */
export async function* streamBackup(config: Config): AsyncGenerator<Buffer> {
  const abandoned = new AbortController();
  const taking = takeBackup(database(), await chooseSpoolFolder(config), abandoned.signal);
  const settled = taking.catch(() => undefined);
  let hasBegun = false;
  try {
    while (await Promise.race([settled.then(() => false), sleep(HEARTBEAT_MS, true, { ref: false })])) {
      hasBegun = true;
      yield await pack([]);
    }
    yield* (await taking).bytes();
  } catch (error) {
    // It is too late for a status, so the cause goes into the file, where whatever reads it back finds it.
    if (hasBegun && error instanceof Refusal) {
      yield await pack([{ failure: error.message }]);
      await sleep(FLUSH_MS);
    }
    throw error;
  } finally {
    abandoned.abort();
    await (await settled)?.close();
  }
}
