import { idempotencyKeys, schemaTask, task, wait } from "@trigger.dev/sdk";
import { defineStep, itemFailureHooks, StepError } from "intake";
import { z } from "zod";

export const callModel = task({
  id: "call-model",
  retry: { maxAttempts: 3 },
  run: async ({ prompt }: { prompt: string }) => {
    const response = await fetch(`${process.env.MODEL_URL}/complete`, { method: "POST", body: prompt });
    if (!response.ok) throw new Error(`The model answered ${response.status}.`);
    return { text: await response.text() };
  },
});

export const askEditor = task({
  id: "ask-editor",
  run: async (message: { draft: string; approveAt: string }) => {
    await fetch(`${process.env.CHAT_URL}/editors`, { method: "POST", body: JSON.stringify(message) });
  },
});

export const writeReport = defineStep({ id: "write-report", input: z.object({ questions: z.array(z.string()) }) });

export const agent = schemaTask({
  ...writeReport.task,
  ...itemFailureHooks,
  run: async () => {
    const { itemId, input } = writeReport.current();

    // Keyed by the item and not by this run, so that a Retry finds the answers that were already paid for.
    const calls = input.questions.map(async (prompt) => ({
      payload: { prompt },
      options: { idempotencyKey: await idempotencyKeys.create([itemId, prompt], { scope: "global" }) },
    }));
    const { runs } = await callModel.batchTriggerAndWait(await Promise.all(calls));
    const draft = runs.map((run) => (run.ok ? run.output.text : "No answer.")).join("\n");

    const token = await wait.createToken({ timeout: "2d" });
    await askEditor.triggerAndWait({ draft, approveAt: token.url }).unwrap();
    const approval = await wait.forToken<{ by: string }>(token);
    if (!approval.ok) throw new StepError("not_approved", "Nobody approved the report.", { permanent: true });
    return { report: draft, approvedBy: approval.output.by };
  },
});
