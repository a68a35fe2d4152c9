import { metadata, task, wait } from "@trigger.dev/sdk";

export const payOut = task({
  id: "pay-out",
  run: async (_payload: { cents: number }): Promise<{ receipt: string }> => {
    throw new Error("This would reach the bank.");
  },
});

export const refund = task({
  id: "refund",
  run: async ({ cents }: { cents: number }) => {
    if (cents > 10_000) {
      const approval = await wait.forToken<{ approved: boolean }>(await wait.createToken({ timeout: "1d" }));
      if (!approval.ok || !approval.output.approved) return "refused";
    }
    metadata.set("stage", "cooling off");
    await wait.for({ hours: 2 });
    return (await payOut.triggerAndWait({ cents }).unwrap()).receipt;
  },
});
