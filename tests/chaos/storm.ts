import { setTimeout as sleep } from "node:timers/promises";
import { audit } from "./audit.js";
import { createDice } from "./dice.js";
import { startFlakyWeb } from "./flaky-web.js";
import { createKiller } from "./killer.js";
import { rollBack } from "./rollback.js";
import type { Stage } from "./stage.js";
import { createUsers } from "./users.js";

const ITEMS_PER_KILL = 20;
/** An address fails at most four times, and a scan's is fetched by two steps, so this many Retries must do. */
const LAST_RETRIES = 3;

/**
 * Saves links while parts of the product are killed and Retry is hammered, lets it come to rest, and audits it.
 * Kills are paced by the work done and not by the clock, so a slow machine meets as many as a fast one.
 */
export async function runStorm(stage: Stage, { seed, items, onProgress }) {
  const dice = createDice(seed, "storm");
  const web = await startFlakyWeb(seed, items);
  const users = createUsers(stage, seed);
  const killer = createKiller(stage, seed);
  const kills = Math.max(killer.kinds, Math.round(items / ITEMS_PER_KILL));
  const backlog = Math.min(100, items / 2);
  let isRaging = true;
  let rolledBack = 0;

  async function saveAndKill() {
    for (let kill = 0; kill < kills; kill++) {
      const [from, to] = [kill, kill + 1].map((nth) => Math.floor((nth * items) / kills));
      const saves = web.links.slice(from, to).map((link) => users.save(link, { bulk: dice.chance(0.5) }));
      await Promise.all([...saves, sleep(dice.below(1000)).then(killer.strike)]);
      onProgress(`${to} of ${items} saved`);
      // The next kill should find workers at work, which after a start takes a moment.
      const { events } = await stage.progress();
      if (!(await stage.reach((now) => now.open === 0 || (now.events > events && now.processing <= backlog)))) return;
    }
  }

  async function hammer() {
    for (; isRaging; await sleep(250)) await users.hammer();
  }

  try {
    if (stage.engine) {
      const early = web.links.slice(0, Math.ceil(backlog / 2));
      await Promise.all(early.map((link) => users.save(link, { bulk: dice.chance(0.5) })));
      rolledBack = await rollBack(stage, early);
    }
    const raging = saveAndKill().finally(() => {
      isRaging = false;
    });
    await Promise.all([raging, hammer()]);
    for (let round = 0; (await stage.comeToRest()) && round < LAST_RETRIES; round++) await users.retryWhatCanSucceed();
  } finally {
    web.close();
  }

  // A backend reports its deadlocks when it ends, at the latest.
  await stage.product.kill();
  const [{ deadlocks, ...ledger }] = await stage.sql`
    select (select sum(deadlocks)::int from pg_stat_database) as deadlocks,
      (select count(*)::int from intake.items where status = 'completed') as "items completed",
      (select count(*)::int from intake.items where status = 'failed') as "items failed",
      (select count(*)::int from intake.events where reason = 'crashed' and type <> 'item_failed') as "crashes noted",
      count(*)::int as steps,
      count(parent_id)::int as children,
      count(*) filter (where parent_id is not null and state = 'failed')::int as "children failed"
    from intake.steps`;
  return {
    faults: {
      ...(await audit(stage.sql, users.saved, stage.receiver.heard)),
      "answers of 500": users.serverErrors,
      deadlocks: Array(deadlocks).fill("reported by PostgreSQL"),
    },
    facts: {
      "workers killed": killer.landed.workers,
      "servers killed": killer.landed.servers,
      "connections killed": killer.landed.connections,
      "processes frozen": killer.landed.frozen,
      ...(stage.engine && {
        "calls that met a proxy's 404": killer.landed["404s"],
        "calls that met a 429": killer.landed["429s"],
        "calls that met an outage": killer.landed.outages,
        "items rolled back": rolledBack,
      }),
      "events delivered": stage.receiver.heard.size,
      ...users.done,
      ...ledger,
    },
  };
}
