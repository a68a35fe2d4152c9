import { Readable } from "node:stream";
import { createRoute } from "@hono/zod-openapi";
import { readClock } from "../../../db/content/reports/clock.js";
import { database, log } from "../../../trigger/index.js";
import { streamBackup } from "../backup/stream-backup.js";
import type { Config } from "../config.js";
import { createRoutes } from "./routing.js";

// A POST, so that no link or picture on another site can set off so much work.
const backupRoute = createRoute({
  method: "post",
  path: "/api/backup",
  tags: ["Operating"],
  summary: "Download a backup of everything, files included, from one snapshot",
  responses: { 200: { description: "What `intake restore` reads. If the backup fails, the reply is broken off." } },
});

export const backupRoutes = (config: Config) =>
  createRoutes().openapi(backupRoute, async (c) => {
    // Once the reply has begun, it is too late to say that the database is down.
    await readClock(database());
    const bytes = Readable.from(streamBackup(config), { objectMode: false }).on("error", (err) => {
      if (err.name !== "AbortError") log.error({ err }, "A backup failed.");
    });
    return c.body(Readable.toWeb(bytes) as ReadableStream, 200, {
      "content-type": "application/gzip",
      "content-disposition": 'attachment; filename="intake-backup.jsonl.gz"',
      "x-accel-buffering": "no",
    });
  });
