// PGlite's defaults lose data. The repairs here reach into its internals, which is why its version is pinned exactly
// and each of them has a test.
import fs from "node:fs";
import { MemoryFS, PGlite, type PGliteOptions } from "@electric-sql/pglite";
import { NodeFS } from "@electric-sql/pglite/nodefs";
import { clusterIn, createCluster, hasCluster, syncPath } from "./data-dir.js";
import { writeWithReserve } from "./disk.js";
import { emptyCluster } from "./template.js";

const SETTINGS = [
  "fsync=on",
  // PGlite's fdatasync, the default, does nothing and cannot be hooked.
  "wal_sync_method=fsync",
  // After each checkpoint, the WAL gets a copy of every page that changes. Smaller copies make checkpoints rarer.
  "wal_compression=lz4",
  "shared_buffers=32MB",
  "min_wal_size=32MB",
  "max_wal_size=64MB",
  // Every client waits while ANALYZE runs. This samples 7,500 rows where the default takes 30,000.
  "default_statistics_target=25",
  // Postgres sees only the small part of each call that WASM keeps in its own memory.
  "max_stack_depth=256kB",
  "log_min_messages=fatal",
  "log_min_error_statement=panic",
  "log_line_prefix=",
];

/** The exit status by which PGlite unwinds from an ordinary SQL error. */
const SQL_ERROR_STATUS = 100;

/**
 * Opens the cluster in `dataDir`, whose lock the caller holds, or a new one in memory.
 * `onCrash` must end the process: Postgres's memory can no longer be trusted, but PGlite would carry on.
 */
export async function openPGlite(dataDir: string | undefined, onCrash: (cause: string) => never): Promise<PGlite> {
  let lastWords: string | undefined;

  async function open(loadDataDir?: Blob) {
    const storage = dataDir ? new NodeFS(clusterIn(dataDir)) : new MemoryFS();
    const init = storage.init.bind(storage);
    storage.init = (pglite, options) => init(pglite, withSafeWrites(withoutTimers(options), dataDir, onCrash));
    try {
      return await PGlite.create({
        fs: storage,
        loadDataDir,
        startParams: [
          ...PGlite.defaultStartParams.filter((parameter) => parameter !== "-F"),
          ...SETTINGS.flatMap((setting) => ["-c", setting]),
        ],
        onStderr: (line) => {
          if (/^(PANIC|FATAL):/.test(line)) lastWords = line;
          return false;
        },
      });
    } catch (cause) {
      throw new Error(`The embedded database could not open ${dataDir ?? "in memory"}: ${lastWords ?? cause}`, {
        cause,
      });
    }
  }

  const openEmpty = async () => open(await emptyCluster());
  const pglite = await (!dataDir ? openEmpty() : hasCluster(dataDir) ? open() : createCluster(dataDir, openEmpty));

  // PGlite swallows whatever its main loop throws: a PANIC, a FATAL, a stack overflow.
  const runOnce = pglite.Module._PostgresMainLoopOnce;
  pglite.Module._PostgresMainLoopOnce = () => {
    try {
      runOnce();
    } catch (error) {
      if ((error as { status?: number }).status === SQL_ERROR_STATUS || !pglite.ready) throw error;
      onCrash(lastWords ?? String(error));
    }
  };
  return pglite;
}

type ModuleOptions = Parameters<NonNullable<PGliteOptions["fs"]>["init"]>[1];

interface HostFiles {
  realPath(node: unknown): string;
  stream_ops: {
    fsync?(stream: { nfd?: number; node: unknown }): number;
    write(stream: unknown, bytes: unknown, offset: number, length: number, position: number): number;
  };
}

function withSafeWrites(
  options: ModuleOptions,
  dataDir: string | undefined,
  onCrash: (cause: string) => never,
): ModuleOptions {
  function repair(module: unknown) {
    if (!dataDir) return;
    const { NODEFS } = module as { NODEFS: HostFiles };
    const { write } = NODEFS.stream_ops;
    NODEFS.stream_ops.write = (stream, bytes, offset, length, position) =>
      writeWithReserve(dataDir, length, () => write(stream, bytes, offset, length, position));
    // Emscripten calls its file system's fsync if there is one, and the one for Node has none.
    NODEFS.stream_ops.fsync = ({ nfd, node }) => {
      try {
        // Folders are opened without a descriptor.
        if (nfd === undefined) syncPath(NODEFS.realPath(node));
        else fs.fsyncSync(nfd);
        return 0;
      } catch (error) {
        // The kernel may have dropped the pages, so a second try could succeed falsely. Only the WAL can mend that.
        return onCrash(String(error));
      }
    };
  }
  return { ...options, preRun: [...(options.preRun ?? []), repair] };
}

/**
 * Postgres's timers cannot fire during a statement, only between two. There, idle_in_transaction_session_timeout would
 * end the only session, and so the database. The bridge keeps that timeout in its place.
 */
function withoutTimers(options: ModuleOptions): ModuleOptions {
  return {
    ...options,
    instantiateWasm(imports, onInstance) {
      Object.assign(imports.env ?? {}, { _setitimer_js: () => 0 });
      return options.instantiateWasm?.(imports, onInstance);
    },
  };
}
