import { type SQL, sql } from "drizzle-orm";

/** The first half of each advisory lock's key, "intk", which keeps them apart from an application's own. */
const NAMESPACE = 0x696e746b;
const KEYS = { migration: 1, window: 2, runner: 3 };

/** The arguments of `pg_advisory_xact_lock`. Session locks would not survive a transaction pooler. */
export const lockKey = (name: keyof typeof KEYS): SQL => sql.raw(`${NAMESPACE}, ${KEYS[name]}`);
