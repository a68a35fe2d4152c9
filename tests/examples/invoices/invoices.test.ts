import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { eq, sql } from "drizzle-orm";
import { pgTable, serial, text } from "drizzle-orm/pg-core";
import { drizzle } from "drizzle-orm/postgres-js";
import { getItem, mirrorStatus, startItem } from "intake";
import { startTestKit } from "intake/testing";
import { afterAll, expect, test, vi } from "vitest";
import { adoptStrandedInvoices, createInvoice, deliverInvoice, retryInvoice, setUp } from "./billing.js";
import { type Invoice, invoices } from "./existing.js";

// Tasks run in real processes, which a busy machine is slow to start.
vi.setConfig({ testTimeout: 120_000, hookTimeout: 120_000 });

/** The statuses that the mail service gives an address before it accepts it. */
const refusals: Record<string, number[]> = { "busy@example.com": [503, 503], "new@example.com": [404] };
const mailed: string[] = [];
const mailService = createServer((request, response) => {
  const email = String(request.url).slice(1);
  const status = refusals[email]?.shift() ?? 200;
  if (status === 200) mailed.push(email);
  response.writeHead(status).end(`message to ${email}`);
});
await once(mailService.listen(0, "127.0.0.1"), "listening");

const kit = await startTestKit({
  configFile: join(import.meta.dirname, "trigger.config.ts"),
  env: { MAIL_URL: `http://127.0.0.1:${(mailService.address() as AddressInfo).port}` },
});
// The kit's database is one session that all clients share, like a transaction pooler with a single connection.
const db = drizzle({ connection: { url: kit.databaseUrl, prepare: false, fetch_types: false } });
afterAll(async () => {
  await db.$client.end();
  await kit.stop();
  mailService.close();
});

await db.execute(sql`create type invoice_status as enum ('sending', 'sent', 'failed')`);
await db.execute(sql`create table invoices (
  id serial primary key, email text not null, status invoice_status not null default 'sending', problem text, message_id text)`);
await db.insert(invoices).values([
  { email: "old-sent@example.com", status: "sent" },
  { email: "old-failed@example.com", status: "failed", problem: "It broke." },
  { email: "old-stranded@example.com", status: "sending" },
]);
await setUp();

async function read(email: string): Promise<Invoice> {
  const [invoice] = await db.select().from(invoices).where(eq(invoices.email, email));
  if (!invoice) throw new Error(`There is no invoice to ${email}.`);
  return invoice;
}

async function settled(email: string): Promise<Invoice> {
  await kit.settle(`invoice-${(await read(email)).id}`);
  return read(email);
}

await db.execute(sql`alter table invoices add written_in xid`);
await db.execute(sql`create function stamp() returns trigger language plpgsql
  as $$ begin new.written_in := pg_current_xact_id()::xid; return new; end $$`);
await db.execute(sql`create trigger stamp before update on invoices for each row execute function stamp()`);

/** Postgres stamps the item's row with the transaction that last wrote it, and the trigger above stamps the invoice. */
async function changedWithItsItem({ id }: Invoice): Promise<unknown> {
  const [row] = await db.execute(sql`
    select written_in = items.xmin as together from invoices, intake.items
    where invoices.id = ${id} and items.id = ${`invoice-${id}`}`);
  return row?.together;
}

test("an invoice is sent through passing errors, and its row changes in the ledger's transaction", async () => {
  await createInvoice(db, "busy@example.com");
  const invoice = await settled("busy@example.com");
  expect(invoice).toMatchObject({ status: "sent", problem: null, messageId: "message to busy@example.com" });
  expect(await changedWithItsItem(invoice)).toBe(true);
  expect((await getItem(`invoice-${invoice.id}`))?.steps).toMatchObject([{ attempts: 3 }]);
});

test("a permanent error fails it at once, and one of several Retries sends it", async () => {
  await createInvoice(db, "new@example.com");
  const failed = await settled("new@example.com");
  expect(failed).toMatchObject({ status: "failed", problem: "There is no such mailbox." });

  const claims = await Promise.all([1, 2, 3].map(() => retryInvoice(failed)));
  expect(claims.filter(Boolean)).toHaveLength(1);
  expect(await settled("new@example.com")).toMatchObject({ status: "sent", problem: null });
  expect(mailed.filter((email) => email === "new@example.com")).toHaveLength(1);
});

test("the column follows when the reaper fails a run that died with no hook", async () => {
  kit.timeOutNext(deliverInvoice);
  await createInvoice(db, "slow@example.com");
  expect(await settled("slow@example.com")).toMatchObject({ status: "sending" });

  await kit.sweep();
  const invoice = await read("slow@example.com");
  expect(invoice).toMatchObject({ status: "failed", problem: "The step ran past its limit of 300 s." });
  expect(await changedWithItsItem(invoice)).toBe(true);
});

test("an item that was started in a transaction goes when that rolls back", async () => {
  const rolledBack = db.transaction(async (tx) => {
    expect(await startItem({ id: "invoice-999", step: deliverInvoice.with({ id: 999 }) }, { tx })).toBe("invoice-999");
    tx.rollback();
  });
  await expect(rolledBack).rejects.toThrow("Rollback");
  expect(await getItem("invoice-999")).toBeUndefined();
});

test("the cut-over sends what was stranded, once, and an old failure can be retried", async () => {
  expect(await adoptStrandedInvoices(db)).toHaveLength(1);
  expect(await adoptStrandedInvoices(db)).toEqual([]);
  expect(await settled("old-stranded@example.com")).toMatchObject({ status: "sent" });

  expect(await retryInvoice(await read("old-sent@example.com"))).toBe(false);
  expect(await retryInvoice(await read("old-failed@example.com"))).toBe(true);
  expect(await settled("old-failed@example.com")).toMatchObject({ status: "sent", problem: null });
  expect(mailed.filter((email) => email.startsWith("old-"))).toEqual([
    "old-stranded@example.com",
    "old-failed@example.com",
  ]);
});

test("a mirror onto a column that does not exist is refused at once", async () => {
  const { id, status, failure } = pgTable("invoices", { id: serial(), status: text(), failure: text("misspelt") });
  await expect(mirrorStatus({ startsAt: [deliverInvoice], id, status, failure })).rejects.toThrow("misspelt");
});

test("adopting took under 60 lines", () => {
  const added = ["billing.ts", "trigger/deliver-invoice.ts"].map((name) =>
    readFileSync(join(import.meta.dirname, name), "utf8"),
  );
  expect(added.join("").trimEnd().split("\n").length).toBeLessThan(60);
});
