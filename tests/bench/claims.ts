// A claim with 100,000 steps waiting, beside one with 1,000.
import { openDatabase } from "../../db/connection/connect.js";
import { runMigrations } from "../../db/migrations/migrate.js";
import { addOne, BACKLOGS, claim, growBacklog, removeOne } from "../db/backlogs.js";
import { median, newDatabase, report, secondsOf } from "./measuring.js";

const SIZES = [1000, 100_000];
const CLAIMS = 200;

export async function measure({ cluster }) {
  for (const [name, backlog] of Object.entries(BACKLOGS)) {
    const ledgers = [];
    for (const size of SIZES) {
      const db = openDatabase(await newDatabase(cluster), 1);
      await runMigrations(db, { content: false });
      await growBacklog(db, backlog, 0, size);
      ledgers.push({ db, times: [] });
    }
    // In turns, so that a slow moment of the machine falls on both.
    for (let n = 0; n < CLAIMS; n++) {
      for (const { db, times } of ledgers) {
        await addOne(db);
        times.push(1000 * (await secondsOf(() => claim(db))));
        await removeOne(db);
      }
    }
    const [few, many] = ledgers.map(({ times }) => median(times));
    report(`a claim: ${name}`, many / few, { atMost: 1.2 }, `${many.toFixed(2)} ms`);
    for (const { db } of ledgers) await db.$client.end({ timeout: 1 });
  }
}
