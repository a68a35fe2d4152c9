import { once } from "node:events";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { scratchDir } from "./socket.js";

const require = createRequire(import.meta.url);

export function emptyClusterFile(): string {
  const { version } = require(join(require.resolve("@electric-sql/pglite"), "../../package.json"));
  return join(scratchDir(), `empty-cluster-${version}.tar`);
}

/** An empty cluster, as a tarball. initdb takes several seconds, so its result is kept among the temporary files. */
export async function emptyCluster(): Promise<Blob> {
  let tarball: Uint8Array<ArrayBuffer>;
  try {
    tarball = readFileSync(emptyClusterFile());
  } catch {
    // In a thread, so that the hundreds of megabytes that initdb uses go when it ends.
    [tarball] = await once(new Worker(require.resolve("#dist/db/embedded/initdb.js")), "message");
    try {
      const partial = `${emptyClusterFile()}.${process.pid}`;
      writeFileSync(partial, tarball, { flush: true });
      renameSync(partial, emptyClusterFile());
    } catch {
      // With nowhere to keep it, the next new database runs initdb again.
    }
  }
  return new Blob([tarball], { type: "application/x-tar" });
}
