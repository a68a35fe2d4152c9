import { count, desc, gt, isNotNull, sql } from "drizzle-orm";
import type { Queryable } from "../connect.js";
import { origins } from "../schema/origins.js";

const REMEMBERED = 10;

/** A site has answered, so the machine is online, and every silence before it was a site's own. */
export async function recordAnswer(db: Queryable, origin: string): Promise<void> {
  await db.execute(sql`
    with forgotten as (
      delete from ${origins} where origin in (
        select origin from ${origins} where origin <> ${origin} and (silent_since is not null or origin not in (
          select origin from ${origins} where answered_at is not null order by answered_at desc limit ${REMEMBERED - 1}))
        for update skip locked))
    insert into ${origins} (origin, answered_at) values (${origin}, now())
    on conflict (origin) do update set answered_at = now(), silent_since = null`);
}

/** Sites that answered within the last week, the latest first. */
export async function listWitnesses(db: Queryable): Promise<string[]> {
  const rows = await db
    .select({ origin: origins.origin })
    .from(origins)
    .where(gt(origins.answeredAt, sql`now() - interval '7 days'`))
    .orderBy(desc(origins.answeredAt));
  return rows.map(({ origin }) => origin);
}

/** Notes sites that gave no answer. Returns how many have been silent since the last answer, and for how long. */
export async function recordSilence(db: Queryable, silent: string[]): Promise<{ sites: number; forMs: number }> {
  await db
    .insert(origins)
    .values([...new Set(silent)].sort().map((origin) => ({ origin, silentSince: sql`now()` })))
    .onConflictDoUpdate({ target: origins.origin, set: { silentSince: sql`coalesce(${origins.silentSince}, now())` } });
  const [streak = { sites: 0, forMs: 0 }] = await db
    .select({
      sites: count(),
      forMs: sql`extract(epoch from now() - min(${origins.silentSince})) * 1000`.mapWith(Number),
    })
    .from(origins)
    .where(isNotNull(origins.silentSince));
  return streak;
}
