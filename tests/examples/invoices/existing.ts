// What the application had before it adopted Intake. Nothing here has changed.
import { pgEnum, pgTable, serial, text } from "drizzle-orm/pg-core";
import type { PostgresJsDatabase } from "drizzle-orm/postgres-js";

export type Db = PostgresJsDatabase;

export const invoiceStatus = pgEnum("invoice_status", ["sending", "sent", "failed"]);

export const invoices = pgTable("invoices", {
  id: serial("id").primaryKey(),
  email: text("email").notNull(),
  status: invoiceStatus("status").notNull().default("sending"),
  problem: text("problem"),
  messageId: text("message_id"),
});

export type Invoice = typeof invoices.$inferSelect;

/** Resolves to the message's id, or to null if there is no such mailbox. */
export async function mail({ id, email }: Invoice, signal: AbortSignal): Promise<string | null> {
  const headers = { "idempotency-key": `invoice-${id}` };
  const response = await fetch(`${process.env.MAIL_URL}/${email}`, { method: "POST", headers, signal });
  if (response.status === 404) return null;
  if (!response.ok) throw new Error(`The mail service answered ${response.status}.`);
  return response.text();
}
