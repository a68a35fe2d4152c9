// The application's queries, in drizzle. `prisma/db.ts` has the same in Prisma.
import { eq } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { pgTable, text, uuid } from "drizzle-orm/pg-core";

const bookmarks = pgTable("bookmarks", {
  id: uuid("id").primaryKey().defaultRandom(),
  userId: text("user_id").notNull(),
  url: text("url").notNull(),
  title: text("title"),
});

const db = drizzle(String(process.env.DATABASE_URL));
type Transaction = Parameters<Parameters<typeof db.transaction>[0]>[0];

export const transaction = (body: (tx: Transaction) => Promise<void>) => db.transaction(body);
export const addBookmark = (tx: Transaction, bookmark: typeof bookmarks.$inferInsert) =>
  tx.insert(bookmarks).values(bookmark);
export const setTitle = (id: string, title: string) => db.update(bookmarks).set({ title }).where(eq(bookmarks.id, id));
export const close = () => db.$client.end();
