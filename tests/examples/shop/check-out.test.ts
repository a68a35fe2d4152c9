import { startTestKit } from "intake/testing";
import { afterAll, expect, test, vi } from "vitest";
import { sendReceipt } from "./mailer.js";
import { checkOut } from "./trigger/check-out.js";

vi.mock("./mailer.js");

const kit = await startTestKit({ tasks: [checkOut] });
afterAll(() => kit.stop());
kit.fetch(() => Response.json({ id: "ch_1" }));

test("an order is charged and gets its receipt, with no waiting for the two hours", async () => {
  const run = await kit.trigger(checkOut, { orderId: "order-1" });

  expect(run).toMatchObject({ status: "COMPLETED", logs: [{ message: "Charged" }] });
  expect(sendReceipt).toHaveBeenCalledWith("order-1");
});

test("a lost reply from the bank would charge the card twice", async () => {
  const { findings } = await kit.explore(checkOut, { orderId: "order-2" });

  expect(findings).toMatchObject([{ type: "repeated_effect", request: "POST https://bank.example/charges" }]);
});
