import { eq } from "drizzle-orm";
import { claimFailedRetry, defineStep, dispatch, migrate, mirrorStatus, startItem, startItems } from "intake";
import { z } from "zod";
import { type Db, type Invoice, invoices } from "./existing.js";

export const deliverInvoice = defineStep({ id: "deliver-invoice", input: z.object({ id: z.int() }) });
const itemFor = ({ id }: Invoice) => ({ id: `invoice-${id}`, step: deliverInvoice.with({ id }) });

export async function setUp() {
  await migrate();
  const { id, status, problem: failure } = invoices;
  const values = { processing: "sending", completed: "sent" };
  await mirrorStatus({ startsAt: [deliverInvoice], idPrefix: "invoice-", id, status, values, failure });
}

export async function createInvoice(db: Db, email: string) {
  await db.transaction(async (tx) => {
    const created = await tx.insert(invoices).values({ email }).returning();
    await startItems(created.map(itemFor), { tx });
  });
  await dispatch();
}

export async function retryInvoice(invoice: Invoice) {
  if (invoice.status !== "failed") return false;
  // An invoice that failed before the cut-over has no item yet.
  return (await claimFailedRetry(`invoice-${invoice.id}`)) || Boolean(await startItem(itemFor(invoice)));
}

export async function adoptStrandedInvoices(db: Db) {
  const sending = await db.select().from(invoices).where(eq(invoices.status, "sending"));
  return startItems(sending.map(itemFor), { bulk: true });
}
