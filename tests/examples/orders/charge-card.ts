import { task } from "@trigger.dev/sdk";
import { itemFailureHooks } from "intake";

export const chargeCard = task({
  id: "charge-card",
  retry: { maxAttempts: 3 },
  ...itemFailureHooks,
  run: async ({ itemId }: { itemId: string }) => {
    const reply = await fetch("https://bank.example/charges", { method: "POST", body: itemId });
    if (!reply.ok) throw new Error(`The bank answered ${reply.status}.`);
  },
});
