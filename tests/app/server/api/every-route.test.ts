// Walks the API's own description, so that a route is tested here from the day it is added.
import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createApp } from "../../../../app/server/api/app.js";
import { describeApi } from "../../../../app/server/api/openapi.js";
import { readConfig } from "../../../../app/server/config.js";
import { pdf, photo } from "../../../support/files.js";
import { form, Product, until } from "../../../support/product.js";
import { reply, startSite } from "../../../support/site.js";
import { holderOf, OPERATOR_TOKEN } from "../../../support/tokens.js";

const app = createApp(readConfig({ INTAKE_TOKEN: OPERATOR_TOKEN }), { hasOwnTasks: true }, {});
const routes = Object.entries(describeApi(app).paths).flatMap(([path, operations]) =>
  Object.entries(operations).map(([verb, operation]) => {
    const method = verb.toUpperCase();
    const query = (operation.parameters ?? []).filter((parameter) => parameter.in === "query");
    return { name: `${method} ${path}`, method, path, query, access: operation["x-access"], ...operation };
  }),
);
const guarded = routes.filter(({ access }) => access);
const isAboutOne = ({ path }) => /^\/api\/(items|imports)\/{id}/.test(path);
const open = guarded.filter((route) => route.access !== "operator" && !isAboutOne(route));

const SECRET = "zanzibar";
const product = new Product({ INTAKE_TOKEN: OPERATOR_TOKEN });
const site = await startSite();
const answersAlone = new Map();
let stranger: Product;
let reader: Product;
let owned: Awaited<ReturnType<typeof fill>>;

/** Items in every state, and an import. */
async function fill(holder, word) {
  const picture = site.address(reply.body(await photo(), "image/jpeg")).url;
  const head = `<meta property="og:image" content="${picture}">`;
  const lostHead = `<meta property="og:image" content="${site.origin}/lost">`;
  const page = (more = "") => site.address(reply.article({ title: word, word, head: more })).url;
  const url = page(head);
  const items = [
    await holder.save(url, { tags: [word, "shared"], note: word }),
    await holder.save(page(lostHead)),
    await holder.save(`${site.origin.replace("//", "//user:password@")}/${word}`, { tags: [word] }),
    await holder.upload(`${word}.pdf`, pdf([`A document about ${word}, and about nothing else at all.`])),
    await holder.save(page()),
  ];
  const imported = await holder.ok("POST", "/api/imports", form(`${word}.txt`, `${page()}\nftp://${word}`));
  items.push((await holder.list({ import: imported.id }))[0].id);
  for (const id of items) await holder.idle(id);
  await holder.act(items[4], "trash");
  return { url, items, imports: [imported.id], stepId: (await holder.item(items[0])).steps[0].id };
}

/** The values with which a stranger looks for the owner's items. A parameter that is not here gets the secret word. */
const valuesOf = (name) =>
  ({
    since: ["2020-01-01"],
    intervalSeconds: ["86400"],
    status: ["completed", "failed"],
    reason: ["source_not_found"],
    kind: ["document"],
    host: ["127.0.0.1"],
    date: ["2024"],
    sort: ["date"],
    trash: ["true"],
    starred: ["true", "false"],
    archived: ["true", "false"],
    limit: ["1"],
    format: ["csv", "html"],
    passwords: ["true"],
    failures: ["{}"],
    q: [SECRET, SECRET.slice(0, 3), `${SECRET.slice(0, -1)}t`, "hives", "-pear", "tag:shared"],
    tag: [SECRET, "shared"],
    ids: [owned?.items.join() ?? "none"],
    import: owned?.imports ?? ["none"],
  })[name] ?? [SECRET];

/** The route's address with what it requires, and then with each value of each other parameter. */
function addressesOf({ path, query }) {
  const required = query.filter(({ required }) => required).map(({ name }) => [name, valuesOf(name)[0]]);
  const others = query.filter(({ name, required }) => !required && name !== "owner");
  const queries = [[], ...others.flatMap(({ name }) => valuesOf(name).map((value) => [[name, value]]))];
  return queries.map((pairs) => `${path}?${new URLSearchParams([...required, ...pairs])}`);
}

const selections = () => [{}, { itemIds: owned.items }, { reason: "source_not_found" }];

/** For each route that changes things and is not about one: requests that would reach the owner's, if any could. */
const CHANGES = {
  "POST /api/items": () => [
    { body: { url: owned.url, tags: ["intruder"] } },
    { body: form("page.html", "<html><title>Intruder</title>", { url: owned.url }) },
  ],
  "POST /api/imports": () => [{ body: form("links.csv", `url,tags\n${owned.url},intruder`) }],
  "POST /api/requeue": () => selections().map((body) => ({ body })),
  "POST /api/dismiss": () => selections().map((body) => ({ body })),
  "POST /api/reprocess": () => selections().map((body) => ({ body })),
  "POST /api/tag": () => [{ body: { itemIds: owned.items, addTags: ["intruder"], removeTags: ["shared"] } }],
  "POST /api/tags/rename": () => [{ body: { tags: [SECRET, "shared"], to: "intruder" } }],
  "POST /api/tags/remove": () => [{ body: { tags: [SECRET, "shared"] } }],
  "PUT /api/tags/automatic": () => [{ body: { ownOnly: false } }],
  "POST /api/trash": () => [{ body: { itemIds: owned.items } }],
  "POST /api/untrash": () => [{ body: { itemIds: owned.items } }],
  "DELETE /api/trash": () => [{}],
  "POST /api/holds/{dependency}/try": () => [{ path: "/api/holds/127.0.0.1/try", status: 409 }],
};

const pathOf = ({ path }, id = randomUUID()) =>
  path.replace(/{(\w+)}/g, (_, name) => ({ id, stepId: owned.stepId, version: 1 })[name] ?? owned.stepId);

/** Every row of every table that names one of the owner's items or imports. */
async function ownersRows() {
  const tables = await product.sql("select tablename from pg_tables where schemaname = 'intake' order by 1");
  const rows = tables.map(({ tablename }) => `select t::text as row from intake."${tablename}" t`).join(" union all ");
  return product.sql(`select row from (${rows}) rows where row ~ $1 order by 1`, [
    [...owned.items, ...owned.imports].join("|"),
  ]);
}

async function readAll(route) {
  const replies = [];
  for (const address of addressesOf(route)) {
    const { status, body, headers } = await stranger.call("GET", address);
    replies.push({ status, body, leftOut: headers.get("intake-passwords-left-out") });
  }
  return replies;
}

const openReads = open.filter(({ method }) => method === "GET");

beforeAll(async () => {
  await product.start();
  stranger = await holderOf(product, { owner: "stranger" });
  reader = await holderOf(product, { owner: "owner", readOnly: true });
  await fill(stranger, "ordinary");
  for (const route of openReads) answersAlone.set(route, await readAll(route));
  owned = await fill(await holderOf(product, { owner: "owner" }), SECRET);
}, 300_000);
afterAll(async () => {
  site.close();
  await product.remove();
});

test("the description has every route that is served, but for the dashboard's and signing in", () => {
  const served = app.routes.filter(({ method }) => method !== "ALL");
  const described = routes.map(({ name }) => name.replace(/{(\w+)}/g, ":$1"));
  const others = new Set(served.map(({ method, path }) => `${method} ${path}`).filter((n) => !described.includes(n)));
  expect([...others].filter((name) => !/^GET \/(?!api\/)/.test(name))).toEqual(["POST /sign-in", "POST /sign-out"]);
  const forAnyMethod = app.routes.filter(({ method, path }) => method === "ALL" && !path.endsWith("*"));
  expect(forAnyMethod).toEqual([]);
  expect(routes.filter(({ access }) => !access).map(({ name }) => name)).toEqual(["GET /healthz"]);
});

test("what acts on everyone is the operator's", () => {
  const shared = routes.filter(({ path }) => /settings|metrics|backup|tokens|give-up/.test(path));
  expect(new Set(shared.map(({ access }) => access))).toEqual(new Set(["operator"]));
});

describe("to another owner's token", () => {
  test.each(openReads)("$name answers as it did before the owner had anything", async (route) => {
    const replies = await readAll(route);
    expect(replies[0].status).toBe(200);
    expect(replies).toEqual(answersAlone.get(route));
  });

  test.each(guarded.filter(isAboutOne))("$name answers as for an id that does not exist", async (route) => {
    const ask = async (id) => {
      const { status, body } = await stranger.call(route.method, pathOf(route, id));
      return [status, JSON.stringify(body).replaceAll(id, "ID")];
    };
    const missing = await ask(randomUUID());
    expect(missing[0]).toBe(404);
    for (const id of owned[route.path.split("/")[2]]) expect(await ask(id)).toEqual(missing);
  });

  test.each(open.filter(({ method }) => method !== "GET"))("$name leaves the owner's things alone", async (route) => {
    expect(Object.keys(CHANGES), "Add the requests with which a stranger would try it.").toContain(route.name);
    const before = await ownersRows();
    for (const { path = route.path, body, status } of CHANGES[route.name]()) {
      const answer = await stranger.call(route.method, path, body);
      expect(status ? answer.status === status : answer.status < 300, JSON.stringify(answer.body)).toBe(true);
      const unasked = owned.items.filter((id) => !JSON.stringify(body)?.includes(id));
      for (const id of unasked) expect(JSON.stringify(answer.body)).not.toContain(id);
    }
    await until("the stranger's items", async () => (await stranger.get("/api/stats")).processing === 0);
    expect(await ownersRows()).toEqual(before);
  });

  test.each(guarded.filter(({ access }) => access === "owner"))("$name refuses ?owner= of another", async (route) => {
    const { status, body } = await stranger.call(route.method, `${pathOf(route)}?owner=owner`);
    expect([status, body.error.code]).toEqual([403, "other_owner"]);
  });
});

test("the operator's routes refuse every named token", async () => {
  for (const holder of [stranger, await holderOf(product, {})]) {
    for (const route of guarded.filter(({ access }) => access === "operator")) {
      const { status, body } = await holder.call(route.method, pathOf(route));
      expect([route.name, status, body.error?.code]).toEqual([route.name, 403, "operator_only"]);
    }
  }
});

describe("to a read-only token", () => {
  test.each(guarded.filter(({ method }) => method !== "GET"))("$name is refused", async (route) => {
    const id = owned[route.path.split("/")[2]]?.[0];
    expect((await reader.call(route.method, pathOf(route, id))).status).toBe(403);
  });

  test("every read of its owner's is answered, with no stack, and changes nothing", async () => {
    const before = await ownersRows();
    for (const route of guarded.filter(({ method, access }) => method === "GET" && access !== "operator")) {
      const addresses = isAboutOne(route)
        ? owned[route.path.split("/")[2]].map((id) => pathOf(route, id))
        : addressesOf(route).slice(0, 1);
      for (const address of addresses) {
        const { status, body } = await reader.call("GET", address);
        // Not every item has every part.
        expect(isAboutOne(route) ? [200, 400, 404] : [200], address).toContain(status);
        expect(JSON.stringify(body), address).not.toMatch(/"(stack|causes)":/);
      }
    }
    expect(await ownersRows()).toEqual(before);
    expect(JSON.stringify(await product.item(owned.items[2]))).toMatch(/"causes":/);
  });
});

describe("a query that could widen the answer is refused", () => {
  const api = guarded.filter(({ path }) => path.startsWith("/api/"));

  test.each(api.filter((route) => route.method !== "GET" || !isAboutOne(route)))("by $name", async (route) => {
    const { status, body } = await product.call(route.method, `${pathOf(route)}?onwer=owner`);
    expect([status, body.error.message]).toEqual([400, expect.stringContaining('"onwer"')]);
  });

  test.each(["owner=", "owner", "owner=%00", "owner=owner&owner=stranger"])("as is ?%s", async (query) => {
    for (const route of api.filter(({ access }) => access === "owner")) {
      const { status, body } = await product.call(route.method, `${pathOf(route)}?${query}`);
      expect([route.name, status, body.error?.message]).toEqual([route.name, 400, expect.stringMatching(/^owner/)]);
    }
  });
});
