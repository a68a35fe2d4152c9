import { once } from "node:events";
import { addAbortSignal, Readable } from "node:stream";
import { createRoute } from "@hono/zod-openapi";
import { log } from "../../../trigger/index.js";
import { streamBackup } from "../backup/stream-backup.js";
import type { Config } from "../config.js";
import { createRoutes, refused } from "./routing.js";

// A POST, so that no link or picture on another site can set off so much work.
const backupRoute = createRoute({
  method: "post",
  path: "/api/backup",
  tags: ["Operating"],
  summary: "Download a backup of everything, files included, from one snapshot",
  responses: {
    200: { description: "What `intake restore` reads. If the backup fails after this, the reply is broken off." },
    507: refused("The server's disk has no room for the copy that a backup first makes."),
  },
});

export const backupRoutes = (config: Config) =>
  createRoutes().openapi(backupRoute, async (c) => {
    const bytes = addAbortSignal(c.req.raw.signal, Readable.from(streamBackup(config), { objectMode: false }));
    bytes.on("error", (err) => {
      if (err.name !== "AbortError") log.error({ err }, "A backup failed.");
    });
    // Once the reply has begun, it is too late for a status that says why there is no backup.
    await once(bytes, "readable");
    return c.body(Readable.toWeb(bytes) as ReadableStream, 200, {
      "content-type": "application/gzip",
      "content-disposition": 'attachment; filename="intake-backup.jsonl.gz"',
      "x-accel-buffering": "no",
    });
  });
