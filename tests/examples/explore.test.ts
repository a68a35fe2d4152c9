// No fault at any request may double an example's side effects, or leave its item stuck, except in the README's.
import { readFileSync } from "node:fs";
import { database } from "intake";
import { startTestKit } from "intake/testing";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { agent, askEditor, callModel, writeReport } from "./agent/trigger/agent.js";
import { fetchPicture } from "./bookmarks/trigger/fetch-picture.js";
import { readLink } from "./bookmarks/trigger/read-link.js";
import { deliverInvoice } from "./invoices/billing.js";
import { deliverInvoiceTask } from "./invoices/trigger/deliver-invoice.js";
import { chargeCard } from "./orders/charge-card.js";

vi.mock("./bookmarks/db.js", () => ({ setTitle: vi.fn() }));
vi.spyOn(console, "log").mockImplementation(() => {});

const kit = await startTestKit({
  tasks: [agent, askEditor, callModel, chargeCard, deliverInvoiceTask, readLink, fetchPicture],
  env: { MODEL_URL: "https://model.example", CHAT_URL: "https://chat.example", MAIL_URL: "https://mail.example" },
});
afterAll(() => kit.stop());
kit.fetch(() => new Response("fine", { headers: { link: "</picture.png>" } }));

function expectClean({ findings, stoppedShort }) {
  expect(findings.map(({ story }) => story)).toEqual([]);
  expect(stoppedShort).toBeUndefined();
}

test("a card is charged twice, as the README tells it", async () => {
  const { findings } = await kit.explore(chargeCard, { itemId: "order-1" });
  console.log(findings[0]?.story);

  expect(findings).toHaveLength(1);
  const [, told] = /```text\n(.*?)```/s.exec(readFileSync("README.md", "utf8"));
  expect(findings[0].story).toContain(told);
});

test("an invoice is mailed once", async () => {
  await database().$client.unsafe(`create table invoices (id int, email text, status text, problem text, message_id text);
    insert into invoices values (1, 'ada@example.com', 'sending')`);
  expectClean(await kit.explore(deliverInvoice, { id: 1 }));
});

test("a bookmark comes to rest", async () => {
  expectClean(await kit.explore(readLink, { itemId: "one", userId: "ada", url: "https://site.example/page" }));
});

test("the agent may ask its model and its editor again, and comes to rest", async () => {
  onTestFinished(
    kit.fetch(async (request) => {
      if (!request.url.endsWith("/editors")) return undefined;
      return fetch((await request.json()).approveAt, { method: "POST", body: '{ "by": "the editor" }' });
    }),
  );
  const mayRepeat = ["model.example", "chat.example"];
  expectClean(await kit.explore(writeReport, { questions: ["tides"] }, { mayRepeat }));
});
