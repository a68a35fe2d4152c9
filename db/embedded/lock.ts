import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { createServer, type Server } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isListening } from "./socket.js";

/** Long enough for the database of a parent that was just killed to go too. */
const PATIENCE_MS = 1_500;

/**
 * Takes the folder's lock, to hold until the returned server closes or the process dies. Undefined if another has it.
 *
 * Node has no flock, so a claim is a listening socket in the folder: the kernel ends it with its process, it depends
 * on no PID, and other containers that mount the folder see it. A contender first makes its claim and then looks for
 * others. Of two that overlap, the later to look must see the earlier, so they never both win.
 */
export async function takeLock(dir: string): Promise<Server | undefined> {
  const deadline = performance.now() + PATIENCE_MS;
  do {
    const claim = join(dir, `lock-${randomBytes(6).toString("hex")}`);
    const server = createServer((probe) => probe.destroy()).listen(claim);
    await once(server, "listening");
    // A rival that looked between our bind and our listen took the claim for a dead one and removed it.
    if (!(await hasRival(dir, claim)) && existsSync(claim)) return server;
    server.close();
    // Both may have withdrawn. Chance decides who comes back first.
    await sleep(20 + Math.random() * 100);
  } while (performance.now() < deadline);
  return undefined;
}

async function hasRival(dir: string, ownClaim: string): Promise<boolean> {
  for (const entry of readdirSync(dir, { withFileTypes: true })) {
    const claim = join(dir, entry.name);
    if (claim === ownClaim || !entry.isSocket() || !entry.name.startsWith("lock-")) continue;
    if (await isListening(claim)) return true;
    rmSync(claim, { force: true });
  }
  return false;
}
