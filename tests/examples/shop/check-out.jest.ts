import { afterAll, beforeAll, expect, jest, test } from "@jest/globals";
import { startTestKit, type TestKit } from "intake/testing";
import { sendReceipt } from "./mailer.js";
import { checkOut } from "./trigger/check-out.js";

jest.mock("./mailer.js");

let kit: TestKit;
beforeAll(async () => {
  kit = await startTestKit({ tasks: [checkOut] });
});
afterAll(() => kit.stop());

test("an order is charged and gets its receipt", async () => {
  kit.fetch(() => Response.json({ id: "ch_1" }));

  expect((await kit.trigger(checkOut, { orderId: "order-1" })).status).toBe("COMPLETED");
  expect(sendReceipt).toHaveBeenCalledWith("order-1");
});
