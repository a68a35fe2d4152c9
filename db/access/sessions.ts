import { and, eq, gt, lte, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { sessions, tokens } from "./schema/tokens.js";
import { type TokenInUse, tokenInUse } from "./tokens.js";

export const SESSION_DAYS = 90;

/** Stores nothing if the token has been revoked meanwhile. */
export async function insertSession(db: Queryable, hash: string, tokenId: string | null): Promise<void> {
  await db.execute(sql`
    insert into ${sessions} (hash, token_id, expires_at)
    select ${hash}, ${tokenId}, now() + make_interval(days => ${SESSION_DAYS})
    where ${tokenId}::text is null or exists (select from ${tokens} where id = ${tokenId} for key share)`);
}

/** The operator's session has no token. */
export async function findSession(db: Queryable, hash: string): Promise<{ token: TokenInUse | null } | undefined> {
  const [found] = await db
    .select({ token: tokenInUse })
    .from(sessions)
    .leftJoin(tokens, eq(tokens.id, sessions.tokenId))
    .where(and(eq(sessions.hash, hash), gt(sessions.expiresAt, sql`now()`)));
  return found;
}

export async function deleteSession(db: Queryable, hash: string): Promise<void> {
  await db.delete(sessions).where(eq(sessions.hash, hash));
}

export async function deleteExpiredSessions(db: Queryable): Promise<void> {
  await db.delete(sessions).where(lte(sessions.expiresAt, sql`now()`));
}
