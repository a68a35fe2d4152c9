// Postgres crashes when it cannot write its WAL, and deleting writes WAL too. So the disk must never be quite full.
import fs from "node:fs";
import { reserveIn } from "./data-dir.js";
import type { Session } from "./session.js";

const MEGABYTE = 1024 * 1024;
/** With less free, no new data is taken. What is left is for the WAL and for the work that is under way. */
const LEAST_FREE = 128 * MEGABYTE;
/** Saving resumes at a little more, so that it does not start and stop with every checkpoint. */
export const ENOUGH_FREE = LEAST_FREE + 16 * MEGABYTE;
/** Held back in a file, in case another program takes the rest. It is more than the WAL grows by while users delete. */
const RESERVE = 48 * MEGABYTE;
const CHECK_MS = 200;

/** Keeps the setting `intake.disk_full` up to date, which the ledger and the triggers read. Returns a function that stops it. */
export function watchDisk(dataDir: string, session: Session, onProblem: (message: string) => void): () => void {
  let wasFull: boolean | undefined;

  async function check() {
    const { bavail, bsize } = fs.statfsSync(dataDir);
    let free = bavail * bsize;
    // The reserve comes before any new data.
    if (free >= 2 * RESERVE && !fs.existsSync(reserveIn(dataDir))) {
      fs.writeFileSync(reserveIn(dataDir), Buffer.alloc(RESERVE));
      free -= RESERVE;
    }
    const isFull = free < (wasFull ? ENOUGH_FREE : LEAST_FREE);
    if (isFull === wasFull) return;
    wasFull = isFull;
    if (isFull) {
      onProblem(
        `The disk of ${dataDir} is nearly full, with ${Math.floor(free / MEGABYTE)} MB free. ` +
          `Nothing new is saved, and steps wait, until it has ${ENOUGH_FREE / MEGABYTE} MB.`,
      );
    }
    await session.borrow((pglite) => pglite.exec(`set intake.disk_full = ${isFull}`));
  }

  const timer = setInterval(checkOrGiveUp, CHECK_MS);
  function checkOrGiveUp() {
    check().catch((error: Error) => {
      clearInterval(timer);
      onProblem(`The free space of ${dataDir} is no longer watched: ${error.message}`);
    });
  }
  checkOrGiveUp();
  return () => clearInterval(timer);
}

/** Makes a write that is safe to repeat. If the disk has no room for its `length` bytes, the reserve makes way. */
export function writeWithReserve(dataDir: string, length: number, write: () => number): number {
  try {
    if (write() === length) return length;
  } catch {
    // Any other fault comes up again below.
  }
  fs.rmSync(reserveIn(dataDir), { force: true });
  return write();
}
