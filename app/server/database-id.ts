import { createHash } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { withoutForeignOptions } from "../../db/connection/url.js";
import type { Config } from "./config.js";

/** Is the same for two processes whose variables name one database in the same way. It gives no password away. */
export function databaseIdOf({ databaseUrl, dataDir }: Config): string {
  const place = databaseUrl
    ? withoutForeignOptions(databaseUrl).replace(/^\w+:|:[^:/]*(?=@)|password=[^&]*/g, "")
    : existsSync(dataDir) && realpathSync(dataDir);
  return createHash("sha256").update(String(place)).digest("hex").slice(0, 16);
}
