// A thread that makes an empty cluster and posts it as a tarball.
import { parentPort } from "node:worker_threads";
import { PGlite } from "@electric-sql/pglite";

const pglite = await PGlite.create();
const tarball = await pglite.dumpDataDir("gzip");
await pglite.close();
parentPort?.postMessage(new Uint8Array(await tarball.arrayBuffer()));
