import { claimFailedRetry } from "intake";
import { startTestKit } from "intake/testing";
import { afterAll, beforeEach, expect, test, vi } from "vitest";
import { agent, askEditor, callModel, writeReport } from "./trigger/agent.js";

const kit = await startTestKit({ tasks: [agent, askEditor, callModel] });
afterAll(() => kit.stop());

const model = vi.fn(({ prompt }: { prompt: string }) => ({ text: `About ${prompt}.` }));
kit.stub(callModel, model);
kit.stub(askEditor, () => {});
beforeEach(() => void model.mockClear());

const report = writeReport.with({ questions: ["tides", "winds"] });

test("a report waits for its approval", async () => {
  const { id, status } = await kit.run(report);
  expect(status).toBe("processing");

  await kit.completeToken(await kit.token(agent), { by: "the editor" });
  const item = await kit.settle(id);
  expect(item.status).toBe("completed");
  expect(item.steps[0]?.result).toEqual({ report: "About tides.\nAbout winds.", approvedBy: "the editor" });
});

test("a report that nobody approves fails after two days", async () => {
  const { id } = await kit.run(report);

  await kit.advance("47h");
  expect((await kit.settle(id)).status).toBe("processing");
  await kit.advance("1h");
  expect(await kit.settle(id)).toMatchObject({ status: "failed", failureReason: "not_approved" });
});

test("an agent that is killed half way fails, and its Retry asks the model nothing twice", async () => {
  const { id } = await kit.run(report);
  await kit.crash(agent);
  // No hook has fired, so the item is processing until the sweep finds its dead run.
  await kit.sweep();
  expect(await kit.settle(id)).toMatchObject({ status: "failed", failureReason: "crashed" });

  await claimFailedRetry(id);
  await kit.completeToken(await kit.token(agent), { by: "the editor" });
  expect((await kit.settle(id)).status).toBe("completed");
  // Retry starts the agent from its first line. Without its idempotency keys, this would be 4.
  expect(model).toHaveBeenCalledTimes(2);
});
