import { once } from "node:events";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { scratchDir } from "./socket.js";

const require = createRequire(import.meta.url);

/** An empty cluster, as a tarball. initdb takes several seconds, so its result is kept among the temporary files. */
export async function emptyCluster(): Promise<Blob> {
  const { version } = require(join(require.resolve("@electric-sql/pglite"), "../../package.json"));
  const cachePath = () => join(scratchDir(), `empty-cluster-${version}.tar.gz`);
  let tarball: Uint8Array<ArrayBuffer>;
  try {
    tarball = readFileSync(cachePath());
  } catch {
    // In a thread, so that the hundreds of megabytes that initdb uses go when it ends.
    [tarball] = await once(new Worker(require.resolve("#dist/db/embedded/initdb.js")), "message");
    try {
      const partial = `${cachePath()}.${process.pid}`;
      writeFileSync(partial, tarball, { flush: true });
      renameSync(partial, cachePath());
    } catch {
      // With nowhere to keep it, the next new database runs initdb again.
    }
  }
  return new Blob([tarball], { type: "application/x-gzip" });
}
