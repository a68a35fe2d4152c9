// The database's process. start.ts launches it with the socket's folder and, unless it is in memory, the data folder.
import { once } from "node:events";
import { mkdirSync, rmSync } from "node:fs";
import { Worker } from "node:worker_threads";
import { Bridge } from "./bridge.js";
import { watchDisk } from "./disk.js";
import { takeLock } from "./lock.js";
import { maintain } from "./maintenance.js";
import { openPGlite } from "./open.js";
import { Session } from "./session.js";
import { socketIn } from "./socket.js";
import type { Report } from "./start.js";

const [socketDir = "", dataDir] = process.argv.slice(2);

// Service managers signal every process at once, and the parent still has its last writes to make.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
new Worker(new URL("./watchdog.js", import.meta.url));
// Postgres often asks for a file that is not there, and each time Node would record the stack. Only messages are reported.
Error.stackTraceLimit = 0;

const report = (what: Report) => process.send?.(what, () => {});

function fail(message: string): never {
  report({ type: "failed", message });
  process.exit(1);
}

try {
  mkdirSync(socketDir, { recursive: true, mode: 0o700 });
  const lock = await takeLock(socketDir);
  if (!lock) fail(`Another Intake is already using the data folder ${dataDir}. Stop it, or use another folder.`);

  const pglite = await openPGlite(dataDir, (cause) => fail(`The embedded database crashed (${cause}).`));
  const session = new Session(pglite);
  const bridge = new Bridge(session);
  const onProblem = (message: string) => report({ type: "problem", message });
  const stopMaintenance = maintain(session, onProblem);
  const stopWatching = dataDir ? watchDisk(dataDir, session, onProblem) : undefined;
  rmSync(socketIn(socketDir), { force: true });
  await once(bridge.server.listen(socketIn(socketDir)), "listening");
  report({ type: "ready" });
  // Opening leaves large buffers behind, and an idle process would never collect them.
  globalThis.gc?.();

  await once(process, "message");
  stopMaintenance();
  stopWatching?.();
  bridge.close();
  await session.borrow(() => pglite.close());
  lock.close();
  process.exit(0);
} catch (error) {
  fail(error instanceof Error ? error.message : String(error));
}
