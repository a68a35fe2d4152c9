// Takes the place of `../db.ts`, once Prisma's client has been generated.
import { PrismaPg } from "@prisma/adapter-pg";
import { type Prisma, PrismaClient } from "./generated/client.js";

const db = new PrismaClient({ adapter: new PrismaPg({ connectionString: process.env.DATABASE_URL }) });

export const transaction = (body: (tx: Prisma.TransactionClient) => Promise<void>) =>
  db.$transaction(body, { maxWait: 60_000, timeout: 60_000 });
export const addBookmark = (tx: Prisma.TransactionClient, data: Prisma.BookmarkCreateInput) =>
  tx.bookmark.create({ data });
export const setTitle = (id: string, title: string) => db.bookmark.update({ where: { id }, data: { title } });
export const claimCompleted = (id: string, userId: string) =>
  db.bookmark.updateManyAndReturn({ where: { id, userId, status: "completed" }, data: { status: "processing" } });
export const deleteBookmark = (id: string, userId: string) => db.bookmark.deleteMany({ where: { id, userId } });
export const close = () => db.$disconnect();
