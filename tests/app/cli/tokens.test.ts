import { afterAll, beforeAll, expect, test } from "vitest";
import { Product } from "../../support/product.js";
import { reply, startSite } from "../../support/site.js";
import { OPERATOR_TOKEN } from "../../support/tokens.js";
import { intakeOf } from "./intake.js";

const product = new Product({ INTAKE_TOKEN: OPERATOR_TOKEN, INTAKE_WORKERS: "2" });
const intake = intakeOf(product);
const site = await startSite();

beforeAll(() => product.start());
afterAll(async () => {
  site.close();
  await product.remove();
});

async function holder(...args: string[]) {
  const INTAKE_TOKEN = (await intake(["tokens", "add", ...args])).out.trim();
  return (command: string[]) => intake(command, { env: { INTAKE_TOKEN } });
}

test("a token is made, used, listed and revoked", async () => {
  const phone = await holder("Home phone", "--owner", "home");
  expect((await phone(["add", site.address(reply.article()).url, "--wait"])).out).toMatch(/completed.*\[home\]/);
  expect((await intake(["tokens"])).out).toMatch(/Home phone +reads and changes the items of "home" +last used \d/);

  expect((await intake(["tokens", "revoke", "Home phone"])).code).toBe(0);
  expect(await phone(["list"])).toMatchObject({ code: 3, err: expect.stringContaining("may have been revoked") });
});

test("a name that two tokens share revokes neither", async () => {
  const made = await Promise.all([1, 2].map(() => product.ok("POST", "/api/tokens", { name: "twin" })));
  expect(await intake(["tokens", "revoke", "twin"])).toMatchObject({
    code: 1,
    err: expect.stringContaining(made[1].id),
  });
  await intake(["tokens", "revoke", made[0].id]);
  expect((await product.get("/api/tokens")).tokens).toMatchObject([{ id: made[1].id }]);
});

test("a named token is told what is the operator's, and what it may not change", async () => {
  const script = await holder("script", "--read-only");
  for (const command of [["settings"], ["tokens"], ["backup"]])
    expect(await script(command)).toMatchObject({ code: 3, err: expect.stringContaining("only its operator") });
  expect(await script(["add", site.origin])).toMatchObject({ code: 3, err: expect.stringContaining("read-only") });
  expect(await script(["doctor"])).toMatchObject({
    code: 0,
    out: expect.stringMatching(/"script" reads everyone's items.*other checks are the operator's/s),
  });
});

test("--owner saves as an owner, and keeps every command to that owner's items", async () => {
  const { url } = site.address(reply.status(404));
  const added = JSON.parse((await intake(["add", url, "--owner", "a&b", "--wait", "--json"])).out).results[0].item;
  const imported = await intake(["import", "-", "--owner", "office", "--wait"], { input: url });
  expect([added.owner, imported.out]).toEqual(["a&b", expect.stringContaining("1 added")]);

  const outputOf = async (...command) => (await intake([...command, "--owner", "a&b"])).out;
  expect(await outputOf("list", "--ids")).toBe(`${added.id}\n`);
  const own = await intake(["export", "--owner", "a&b"]);
  expect([JSON.parse(own.out).items.length, own.err]).toEqual([1, ""]);
  expect((await intake(["export"])).err).toMatch(/mixes the items of \d owners/);
  expect(await outputOf("requeue", "--dry-run")).toBe(`${added.id}\n`);
  expect(await outputOf("dismiss")).toBe(`${added.id}\n`);

  const [other] = await product.list({ owner: "office" });
  for (const { id } of [added, other]) await product.act(id, "trash");
  expect(await outputOf("empty-trash")).toBe("Deleted 1 item.\n");
  expect((await intake(["list", "--owner", ""])).code).toBe(2);
});
