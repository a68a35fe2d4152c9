import { tmpdir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { database } from "../../../trigger/index.js";
import type { Config } from "../config.js";
import { takeBackup } from "./back-up.js";
import { pack } from "./format.js";

/** Well under the minute after which proxies give up on a silent reply. */
const HEARTBEAT_MS = 10_000;

/** The bytes of a backup. While the tables are being copied it gives empty gzip members, which a reader never sees. */
export async function* streamBackup({ databaseUrl, dataDir }: Config): AsyncGenerator<Buffer> {
  const abandoned = new AbortController();
  // The temporary folder is often in memory, and the data folder is known to be on a disk.
  const taking = takeBackup(database(), databaseUrl ? tmpdir() : dataDir, abandoned.signal);
  const settled = taking.catch(() => undefined);
  try {
    do yield await pack([]);
    while (await Promise.race([settled.then(() => false), sleep(HEARTBEAT_MS, true, { ref: false })]));
    yield* (await taking).bytes();
  } finally {
    abandoned.abort();
    await (await settled)?.close();
  }
}
