import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import { Readable } from "node:stream";
import { isDiskFull } from "../../db/connection/errors.js";
import { fillTagKeys } from "../../db/content/taggings.js";
import { database } from "../../trigger/index.js";
import { takeBackSteps } from "../../trigger/server.js";
import { rekeyLinks } from "../contract/link-key.js";
import { readBackup } from "../server/backup/format.js";
import { expectKnownVersion, restoreBackup } from "../server/backup/restore.js";
import { Room } from "../server/backup/room.js";
import { readConfig } from "../server/config.js";
import { contentsOf } from "./backup.js";
import type { Globals } from "./client.js";
import { describeDatabase, withDatabase } from "./local-database.js";
import { openFile } from "./sources.js";
import { report, showProgress } from "./terminal.js";
import { localTime } from "./wording.js";

const NOT_RESTORED = "Nothing was restored. Free some space, or restore to a larger disk.";

export async function restore(path: string, options: Globals): Promise<void> {
  const config = readConfig();
  const { size } = await openFile(path);
  // A damaged row would otherwise reach Postgres before its checksum does, and be reported in Postgres's words.
  showProgress("Checking the backup");
  const summary = await readBackup(createReadStream(path));
  expectKnownVersion(summary);

  await withDatabase(config, { create: true, alone: true }, async () => {
    showProgress("Restoring");
    // PostgreSQL's disk may be on another machine, where only its own error tells of it.
    const room = config.databaseUrl ? undefined : new Room(resolve(config.dataDir), "this backup", NOT_RESTORED);
    await room?.expect(size);
    const file = createReadStream(path);
    await restoreBackup(database(), summary, room ? Readable.from(room.through(file)) : file).catch((error) => {
      throw isDiskFull(error) ? new Error(`The database's disk is too full for this backup. ${NOT_RESTORED}`) : error;
    });
    await rekeyLinks();
    await fillTagKeys(database());
    // Their runs belong to the old engine, and the attempts that the backup caught were not at fault.
    await takeBackSteps({ cleanShutdown: true });
  });
  await report(options, summary, [
    `Restored ${contentsOf(summary)}, as of ${localTime(summary.takenAt)}, into ${describeDatabase(config)}.`,
    "Open steps carry on at the next `intake start`.",
    ...(summary.rows.tokens
      ? ["It has named tokens. Any that you revoked since work again: see `intake tokens`."]
      : []),
  ]);
}
