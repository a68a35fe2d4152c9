// Of the data folder, the database owns four entries and touches nothing else:
//   pgdata/            the Postgres cluster
//   pgdata.incomplete  present until the first start has put the whole cluster on disk
//   pgdata.reserve     space that is kept for a full disk
//   sockets/           the lock, and the socket that clients connect to
import fs from "node:fs";
import { join } from "node:path";

/** The Postgres inside the pinned PGlite. A cluster opens only under the major version that made it. */
export const POSTGRES_MAJOR = "19";

export const clusterIn = (dataDir: string) => join(dataDir, "pgdata");
export const socketDirIn = (dataDir: string) => join(dataDir, "sockets");
export const reserveIn = (dataDir: string) => join(dataDir, "pgdata.reserve");
const markerIn = (dataDir: string) => join(dataDir, "pgdata.incomplete");

export function prepareDataDir(dataDir: string): void {
  try {
    fs.mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    fs.accessSync(dataDir, fs.constants.W_OK);
    // A folder that already holds the user's own files keeps its mode. What we put in it is private either way.
    const isOurs = fs.readdirSync(dataDir).length === 0 && fs.statSync(dataDir).uid === process.getuid?.();
    if (isOurs) fs.chmodSync(dataDir, 0o700);
    fs.mkdirSync(socketDirIn(dataDir), { recursive: true, mode: 0o700 });
    // The socket asks for no password, so this mode is all that guards it.
    fs.chmodSync(socketDirIn(dataDir), 0o700);
  } catch (cause) {
    const { code, path, message } = cause as NodeJS.ErrnoException;
    const problems: Record<string, string> = {
      EEXIST: `${path === dataDir ? "it" : path} is a file, not a folder`,
      ENOTDIR: "part of its path is a file, not a folder",
      EACCES: "this user may not write to it",
      EPERM: "it belongs to another user",
      EROFS: "it is on a read-only file system",
    };
    throw new Error(`Cannot use ${dataDir} as the data folder: ${problems[code ?? ""] ?? message}.`, { cause });
  }
}

/** Whether the folder holds a finished cluster. It throws if that is one which this version cannot open. */
export function hasCluster(dataDir: string): boolean {
  const cluster = clusterIn(dataDir);
  if (fs.existsSync(markerIn(dataDir)) || !fs.existsSync(cluster)) return false;
  const versionFile = join(cluster, "PG_VERSION");
  if (!fs.existsSync(versionFile)) {
    throw new Error(
      `${cluster} is not a database: it has no PG_VERSION file. Move it away, or use another data folder.`,
    );
  }
  const major = fs.readFileSync(versionFile, "utf8").trim();
  if (major === POSTGRES_MAJOR) return true;
  throw new Error(
    `The database in ${dataDir} was made by Postgres ${major}, and this version of Intake has Postgres ${POSTGRES_MAJOR}. ` +
      "Run `intake backup` with the old version of Intake, then `intake restore` with this one, into a new data folder.",
  );
}

/** Has `fill` write a new cluster. If the process dies on the way, the next start begins again. Needs the lock. */
export async function createCluster<T>(dataDir: string, fill: () => Promise<T>): Promise<T> {
  const cluster = clusterIn(dataDir);
  fs.writeFileSync(markerIn(dataDir), "");
  syncPath(dataDir);
  fs.rmSync(cluster, { recursive: true, force: true });
  fs.mkdirSync(cluster, { mode: 0o700 });
  const result = await fill();
  for (const name of fs.readdirSync(cluster, { recursive: true, encoding: "utf8" })) syncPath(join(cluster, name));
  syncPath(cluster);
  fs.rmSync(markerIn(dataDir));
  syncPath(dataDir);
  return result;
}

export function syncPath(path: string): void {
  const descriptor = fs.openSync(path, "r");
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}
