import { and, count, desc, eq, gt, isNotNull, notExists, type SQL, sql } from "drizzle-orm";
import type { Queryable } from "../connect.js";
import { listOf } from "../ledger/schema/columns.js";
import { holds } from "../ledger/schema/control.js";
import { RUN_STATES, steps } from "../ledger/schema/steps.js";
import { origins } from "./schema/origins.js";

const REMEMBERED = 10;

const ms = (count: number) => sql`${Math.round(count)}::int * interval '1 millisecond'`;

/** A site has answered a request of `msAgo`. The machine was online then, so every silence before was a site's own. */
export async function recordAnswer(db: Queryable, origin: string, msAgo: number): Promise<void> {
  const then = sql`now() - ${ms(msAgo)}`;
  await db.execute(sql`
    with forgotten as (
      delete from ${origins} where origin in (
        select origin from ${origins} where origin <> ${origin} and coalesce(silent_at <= ${then}, origin not in (
          select origin from ${origins} where answered_at is not null order by answered_at desc limit ${REMEMBERED - 1}))
        for update skip locked))
    insert into ${origins} (origin, host, answered_at) values (${origin}, ${new URL(origin).hostname}, ${then})
    on conflict (origin) do update
      set answered_at = greatest(${origins.answeredAt}, excluded.answered_at), silent_since = null, silent_at = null`);
}

/** Notes that a site gave no answer, and returns when. */
export async function recordSilence(db: Queryable, origin: string): Promise<Date> {
  const [row] = await db
    .insert(origins)
    .values({ origin, host: new URL(origin).hostname, silentSince: sql`now()`, silentAt: sql`now()` })
    .onConflictDoUpdate({
      target: origins.origin,
      set: { silentSince: sql`coalesce(${origins.silentSince}, now())`, silentAt: sql`now()` },
    })
    .returning({ at: origins.silentAt });
  return row?.at as Date;
}

/** How many sites have been silent since the last answer, and for how long. */
export async function readSilence(db: Queryable): Promise<{ sites: number; forMs: number }> {
  const [streak = { sites: 0, forMs: 0 }] = await db
    .select({
      sites: count(),
      forMs: sql`extract(epoch from now() - min(${origins.silentSince})) * 1000`.mapWith(Number),
    })
    .from(origins)
    .where(isNotNull(origins.silentSince));
  return streak;
}

export type Witness = Awaited<ReturnType<typeof listWitnesses>>[number];

const countInWindow = (which: SQL) =>
  sql`(select count(*) from ${steps} step
    where step.host = origins.host and released and (bulk or parent_id is not null)
      and state in ${listOf(["pending", ...RUN_STATES])} and ${which})`.mapWith(Number);

/** Sites that answered within the last week, the latest first, but for those that have asked to be left alone. */
export function listWitnesses(db: Queryable) {
  const { origin, answeredAt, silentAt } = origins;
  const hold = db
    .select()
    .from(holds)
    .where(and(eq(holds.dependency, origins.host), gt(holds.until, sql`now()`)));
  return db
    .select({
      ...{ origin, answeredAt, silentAt },
      stepsInWindow: countInWindow(sql`true`),
      stepsRunning: countInWindow(sql`state = 'running'`),
    })
    .from(origins)
    .where(and(gt(answeredAt, sql`now() - interval '7 days'`), notExists(hold)))
    .orderBy(desc(answeredAt));
}

/** Takes the turn to ask a witness. False while another step has it. */
export async function claimWitness(db: Queryable, origin: string, leaseMs: number): Promise<boolean> {
  const claimed = await db
    .update(origins)
    .set({ askedUntil: sql`now() + ${ms(leaseMs)}` })
    .where(and(eq(origins.origin, origin), sql`coalesce(${origins.askedUntil} < now(), true)`))
    .returning({ origin: origins.origin });
  return claimed.length > 0;
}

export async function releaseWitness(db: Queryable, origin: string): Promise<void> {
  await db.update(origins).set({ askedUntil: null }).where(eq(origins.origin, origin));
}
