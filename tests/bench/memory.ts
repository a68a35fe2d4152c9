// The proportional set size of all the server's processes, with the embedded database. It reads Linux's /proc.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { reply, startSite } from "../support/site.js";
import { drained, inParallel, report, withProduct } from "./measuring.js";

function megabytes(pid: number | string): number {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
  const own = Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))?.[1]) / 1024;
  return children.reduce((sum, child) => sum + megabytes(child), own);
}

export async function measure() {
  const site = await startSite();
  await withProduct({ DATABASE_URL: "" }, async (product) => {
    const idleAfter = async (items: number) => {
      const numbers = Array.from({ length: items }, (_, n) => n);
      await inParallel(numbers, (n) => product.save(site.address(reply.article({ word: `word${n}` })).url));
      await drained(product);
      // V8 gives memory back after some 45 s of quiet.
      await sleep(60_000);
      return megabytes(product.process.pid);
    };
    const [fresh, early, late] = [await idleAfter(0), await idleAfter(1000), await idleAfter(4000)];
    report("Idle memory after 5,000 items, MB", late, { atMost: 800 }, `${fresh.toFixed(0)} MB at start`);
    report("The same, times that after 1,000", late / early, { atMost: 1.1 }, `${early.toFixed(0)} MB after 1,000`);
  });
  site.close();
}
