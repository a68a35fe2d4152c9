import { chmodSync, copyFileSync, existsSync, mkdtempSync, rmSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { emptyCluster, emptyClusterFile } from "../../db/embedded/template.js";

const MEMORY = "/dev/shm";
const ROOM = 4 * 2 ** 30;

/**
 * Keeps a run's temporary files in memory, where Linux has room for them. The databases sync every commit, which there
 * costs nothing, and a test can kill only processes, not the machine.
 */
export default async function setUp() {
  // Otherwise each of the first test files would run initdb.
  await emptyCluster();
  if (!existsSync(MEMORY) || statfsSync(MEMORY).bavail * statfsSync(MEMORY).bsize < ROOM) return;

  const cluster = emptyClusterFile();
  const folder = mkdtempSync(join(MEMORY, "tests-"));
  // Like /tmp, since PostgreSQL runs as a user of its own.
  chmodSync(folder, 0o1777);
  process.env.TMPDIR = folder;
  copyFileSync(cluster, emptyClusterFile());

  const remove = () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  // An interrupted run skips its teardown.
  process.once("exit", remove);
  return remove;
}
