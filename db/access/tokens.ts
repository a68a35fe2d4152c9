import { eq, getTableColumns, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { type Token, tokens } from "./schema/tokens.js";

const { hash: _, ...shown } = getTableColumns(tokens);

/** A use is recorded once a minute at most, so that reading does not write. */
export const tokenInUse = {
  ...shown,
  isUseRecorded: sql<boolean>`coalesce(${tokens.lastUsedAt} > now() - interval '1 minute', false)`,
};

export type TokenInUse = Token & { isUseRecorded: boolean };

export async function insertToken(db: Queryable, token: typeof tokens.$inferInsert): Promise<Token> {
  const [inserted] = await db.insert(tokens).values(token).returning(shown);
  return inserted as Token;
}

export const listTokens = (db: Queryable): Promise<Token[]> =>
  db.select(shown).from(tokens).orderBy(tokens.createdAt, tokens.id);

export async function findToken(db: Queryable, hash: string): Promise<TokenInUse | undefined> {
  const [found] = await db.select(tokenInUse).from(tokens).where(eq(tokens.hash, hash));
  return found;
}

export async function recordUse(db: Queryable, id: string): Promise<void> {
  await db.update(tokens).set({ lastUsedAt: sql`now()` }).where(eq(tokens.id, id));
}

/** Its sessions go with it. */
export async function deleteToken(db: Queryable, id: string): Promise<Token | undefined> {
  const [deleted] = await db.delete(tokens).where(eq(tokens.id, id)).returning(shown);
  return deleted;
}
