import { logger, task, wait } from "@trigger.dev/sdk";
import { sendReceipt } from "../mailer.js";

export const checkOut = task({
  id: "check-out",
  retry: { maxAttempts: 3 },
  run: async ({ orderId }: { orderId: string }) => {
    const charge = await fetch("https://bank.example/charges", { method: "POST", body: orderId });
    if (!charge.ok) throw new Error(`The bank answered ${charge.status}.`);
    logger.info("Charged", { orderId });
    await wait.for({ hours: 2 });
    await sendReceipt(orderId);
  },
});
