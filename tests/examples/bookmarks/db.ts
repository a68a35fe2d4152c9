// The application's queries, in drizzle. `prisma/db.ts` has the same in Prisma.
import { and, eq } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { pgTable, text, uuid } from "drizzle-orm/pg-core";

const bookmarks = pgTable("bookmarks", {
  id: uuid("id").primaryKey().defaultRandom(),
  userId: text("user_id").notNull(),
  url: text("url").notNull(),
  title: text("title"),
  status: text("status").notNull().default("processing"),
});

const db = drizzle(String(process.env.DATABASE_URL));
type Transaction = Parameters<Parameters<typeof db.transaction>[0]>[0];

export const transaction = (body: (tx: Transaction) => Promise<void>) => db.transaction(body);
export const addBookmark = (tx: Transaction, bookmark: typeof bookmarks.$inferInsert) =>
  tx.insert(bookmarks).values(bookmark);
export const setTitle = (id: string, title: string) => db.update(bookmarks).set({ title }).where(eq(bookmarks.id, id));
const ownedBy = (id: string, userId: string) => and(eq(bookmarks.id, id), eq(bookmarks.userId, userId));
export const claimCompleted = (id: string, userId: string) =>
  db
    .update(bookmarks)
    .set({ status: "processing" })
    .where(and(ownedBy(id, userId), eq(bookmarks.status, "completed")))
    .returning();
export const deleteBookmark = (id: string, userId: string) => db.delete(bookmarks).where(ownedBy(id, userId));
export const close = () => db.$client.end();
