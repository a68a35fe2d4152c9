// The CPU time from `intake start` to its first line, over all its processes, on an embedded database that exists.
// RELEASED names an installed clone of the last release, which then starts in turn with this one. It reads Linux's /proc.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { MAIN, Product } from "../support/product.js";
import { median, report } from "./measuring.js";

const TICKS_A_SECOND = 100;
const STARTS = 5;

/** Notes the time of a process and of all below it. A parent's own count would lack the children that it never waits for. */
function noteTicks(pid: number | string, ticks: Map<string, number>): void {
  try {
    const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11);
    ticks.set(String(pid), Number(user) + Number(system));
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
    for (const child of children) noteTicks(child, ticks);
  } catch {
    // It has ended, and its last note stands.
  }
}

async function cpuOfStart(product: Product): Promise<number> {
  const ticks = new Map<string, number>();
  const note = () => noteTicks(product.process.pid, ticks);
  const noting = setInterval(note, 10);
  await product.start().finally(() => clearInterval(noting));
  note();
  await product.kill("SIGTERM");
  return [...ticks.values()].reduce((sum, value) => sum + value, 0) / TICKS_A_SECOND;
}

export async function measure() {
  const { RELEASED } = process.env;
  const mains = [MAIN, ...(RELEASED ? [resolve(RELEASED, "dist/app/cli/main.js")] : [])];
  const products = mains.map((main) => Object.assign(new Product({ DATABASE_URL: "" }), { main }));
  const seconds: number[][] = products.map(() => []);
  try {
    for (let round = 0; round <= STARTS; round++) {
      for (const [index, product] of products.entries()) seconds[index].push(await cpuOfStart(product));
    }
  } finally {
    for (const product of products) await product.remove();
  }

  // The first start makes the database.
  const [own, released] = seconds.map(([, ...later]) => median(later));
  const detail = `${own.toFixed(1)} s of CPU`;
  if (!released) return console.log(`      Start to ready, embedded: ${detail}. Set RELEASED for a ratio.`);
  const what = "Start to ready, embedded: CPU, times the last release's";
  report(what, own / released, { atMost: 0.67 }, `${detail}, beside ${released.toFixed(1)} s`);
}
