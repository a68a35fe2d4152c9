// A thread that makes an empty cluster and posts it as a tarball.
import { parentPort } from "node:worker_threads";
import { PGlite } from "@electric-sql/pglite";

const pglite = await PGlite.create();
// Only CREATE DATABASE needs these two, and they are 600 of a cluster's 1,000 files.
for (const name of ["template0", "template1"]) {
  await pglite.exec(`alter database ${name} is_template false`);
  await pglite.exec(`drop database ${name}`);
}
await pglite.exec("checkpoint");
const tarball = await pglite.dumpDataDir("none");
await pglite.close();
parentPort?.postMessage(new Uint8Array(await tarball.arrayBuffer()));
