import { schemaTask } from "@trigger.dev/sdk";
import { eq } from "drizzle-orm";
import { createReaperTask, itemFailureHooks, StepError } from "intake";
import { deliverInvoice } from "../billing.js";
import { invoices, mail } from "../existing.js";

export const deliverInvoiceTask = schemaTask({
  ...deliverInvoice.task,
  ...itemFailureHooks,
  run: async (_payload, { signal }) => {
    const step = deliverInvoice.current();
    const thisInvoice = eq(invoices.id, step.input.id);
    const [invoice] = await step.query((db) => db.select().from(invoices).where(thisInvoice));
    if (!invoice) return;
    const messageId = await mail(invoice, signal);
    if (!messageId) throw new StepError("bad_address", "There is no such mailbox.", { permanent: true });
    await step.finish({ write: (tx) => tx.update(invoices).set({ messageId }).where(thisInvoice) });
  },
});

export const reaper = createReaperTask();
