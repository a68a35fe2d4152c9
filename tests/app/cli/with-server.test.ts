import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { pdf } from "../../support/files.js";
import { Product } from "../../support/product.js";
import { articleHtml, reply, startSite } from "../../support/site.js";
import { intakeOf } from "./intake.js";

const product = new Product({ INTAKE_TOKEN: "open-sesame-for-the-tests" });
const intake = intakeOf(product);
const json = async (args, options?) => JSON.parse((await intake([...args, "--json"], options)).out);
const inFolder = (...path) => join(product.folder, ...path);
const site = await startSite();

beforeAll(() => product.start());
afterAll(async () => {
  site.close();
  await product.remove();
});

async function failedItem(...later) {
  const id = await product.save(site.address(reply.status(404), ...later).url);
  await product.settled(id);
  return id;
}

describe("add", () => {
  test("waits through a retry, and the item is then found and shown", async () => {
    const { url } = site.address(reply.status(503), reply.article({ title: "Quinces", word: "marmalade" }));
    const added = await intake(["add", url, "--tags", "fruit, jam", "--wait"]);
    expect(added).toMatchObject({ code: 0, out: expect.stringMatching(/^\S{36} {2}completed +article +Quinces\n$/) });
    expect(added.err).toMatch(/classify-url|Attempt 2 of 3/);

    const id = added.out.slice(0, 36);
    expect((await intake(["search", "marmalade", "--tag", "jam"])).out).toMatch(new RegExp(`^${id}.*\n +.*marmalade`));
    expect(await intake(["search", "marmelade tag:jam"])).toMatchObject({
      out: expect.stringContaining(id),
      err: "No exact matches. Showing near matches for: marmalade tag:jam\n",
    });
    expect(await intake(["search", "marmelade", "--ids"])).toMatchObject({
      out: "",
      err: expect.stringContaining("marmalade"),
    });
    expect(await intake(["search", "marmalade", "zeppelin"])).toMatchObject({
      out: expect.stringContaining(id),
      err: "No item has all the words. Showing matches for: marmalade (without: zeppelin)\n",
    });
    expect((await intake(["search", "marmalade zeppelin", "--ids"])).out).toBe("");
    expect((await intake(["show", id])).out).toMatch(
      /Tags +fruit, jam.*retry_scheduled +attempt 1 +source_unreachable/s,
    );
    expect((await intake(["show", id, "--text"])).out).toContain("marmalade Beekeepers");
    expect((await intake(["add", url])).out).toContain(`${id}  already saved`);
  });

  test("fails when a waited-for item does", async () => {
    const { code, out } = await intake(["add", site.address(reply.status(404)).url, "--wait"]);
    expect([code, out]).toEqual([1, expect.stringMatching(/failed.*source_not_found/)]);
  });

  test("saves the good arguments among bad ones", async () => {
    writeFileSync(inFolder("empty.pdf"), "");
    const { url } = site.address(reply.article());
    const { code, out } = await intake(["add", "mistyped.pdf", "empty.pdf", url, "ftp://localhost/a", "--json"]);
    expect(code).toBe(1);
    expect(JSON.parse(out).results).toMatchObject([
      { error: expect.stringContaining("no such file") },
      { error: "The file is empty." },
      { isNew: true, item: { url } },
      { error: expect.stringContaining("Only http and https") },
    ]);
  });

  test("takes a folder's PDFs as bulk work, and a piped one as the user's own", async () => {
    mkdirSync(inFolder("papers/older"), { recursive: true });
    for (const name of ["a.PDF", "older/Ökologie [1].pdf", ".hidden.pdf", "notes.xlsx", "~$open.docx"])
      writeFileSync(inFolder("papers", name), pdf([`The text of ${name}`]));

    const { results } = await json(["add", "papers", "-"], { input: pdf(["Piped"]) });
    const items = await Promise.all(results.map(({ item }) => product.item(item.id)));
    expect(items.map(({ fileName, steps }) => [fileName, steps[0].bulk])).toEqual([
      ["a.PDF", true],
      ["Ökologie [1].pdf", true],
      ["input.pdf", false],
    ]);
  });

  test("saves a document, and a list of links only when told to", async () => {
    writeFileSync(inFolder("stores.md"), "# Stores\n\nOrder paraffin.");
    writeFileSync(inFolder("list.txt"), "https://example.com/a\nhttps://example.com/b");
    expect((await json(["add", "stores.md", "list.txt", "--wait"], { code: 1 })).results).toMatchObject([
      { item: { title: "Stores" } },
      { error: expect.stringMatching(/intake import.*--document/) },
    ]);
    expect((await json(["add", "list.txt", "--document", "--wait"])).results[0].item.kind).toBe("document");
  });

  test("reads a long list as PowerShell writes it, as bulk work, and goes on when its reader leaves", async () => {
    await product.set("classify-url", { paused: true });
    const links = Array.from({ length: 21 }, () => site.address(reply.article()).url);
    const input = Buffer.from(`\ufeff# Reading list\r\n\r\n${links.join("\r\n")}\r\n`, "utf16le");
    await intake(["add", "--tags", "long"], { input, shell: '"$@" | head -1' });

    const items = await product.list({ tag: "long" });
    expect(items.map(({ url }) => url).reverse()).toEqual(links);
    expect(items.every(({ activity }) => activity.bulk)).toBe(true);
    expect(await json(["list", "--tag", "long"])).toMatchObject({ items: { length: 20 }, hasMore: true });

    const ids = (await intake(["list", "--tag", "long", "--all", "--ids"])).out.trim().split("\n");
    expect((await intake(["cancel", ids[0]])).out).toMatch(/failed.*cancelled/);
    expect(await intake(["delete", "no-such-id", ...ids])).toMatchObject({
      code: 1,
      err: expect.stringMatching(/^no-such-id: /),
    });
    expect(await product.list({ tag: "long" })).toEqual([]);
    await product.set("classify-url", {});
  });
});

test("a saved note cannot control the terminal or fake a line", async () => {
  const note = "a\x1b]0;owned\x07\nId  forged\u009b2J\u202e";
  const id = await product.save(site.address(reply.status(404)).url, { title: note, note });
  for (const args of [["list"], ["show", id], ["show", id, "--json"]]) {
    const { out } = await intake(args);
    expect(out).toContain("forged");
    expect(out.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(out).not.toContain("\nId  forged");
  }
  expect((await json(["show", id])).note).toBe(note);
});

test("retry waits for the new outcome, and refuses an item that has not failed", async () => {
  const id = await failedItem(reply.article());
  expect(await intake(["retry", id, "--wait"])).toMatchObject({ code: 0, out: expect.stringContaining("completed") });
  expect(await intake(["retry", id])).toMatchObject({ code: 1, err: expect.stringContaining("This one is completed") });
  expect(await intake(["reprocess", id])).toMatchObject({ code: 0, out: `${id}\n` });
});

test("requeue needs a selection, and a dry run changes nothing", async () => {
  const since = new Date().toISOString();
  const id = await failedItem(reply.article());
  const filters = ["--reason", "source_not_found", "--task", "classify-url", "--host", "127.0.0.1", "--since", since];

  expect((await intake(["requeue"])).code).toBe(2);
  expect((await intake(["requeue", ...filters, "--until", "1h"])).err).toContain("0 items requeued");
  expect((await intake(["requeue", ...filters, "--dry-run"])).out).toBe(`${id}\n`);
  expect((await product.item(id)).status).toBe("failed");
  expect(await intake(["requeue", id, "no-such-id"])).toMatchObject({ code: 1, out: `${id}\n` });
  expect((await product.settled(id)).status).toBe("completed");
});

test("settings are set and unset key by key, and shown with their sources", async () => {
  await product.set("all", { maxAttempts: 4 });
  await product.set("ocr-pages", { backoffMs: 50 });
  const { out } = await intake(["settings", "set", "ocr-pages", "backoff=fixed", "retryOn=unknown,crashed"]);
  expect(out).toMatch(
    /maxAttempts +4 +set for all\n +backoff +fixed +set for this task\n.*maxDuration +600 +from the code/s,
  );

  expect(await intake(["settings", "set", "ocr-pages", "maxAttempts=50"])).toMatchObject({ code: 1, out: "" });
  expect((await intake(["settings", "unset", "ocr-pages", "backof"])).code).toBe(2);
  await intake(["settings", "unset", "ocr-pages", "backoff"]);
  expect(await product.get("/api/settings/ocr-pages")).toEqual({ backoffMs: 50, retryOn: ["unknown", "crashed"] });
});

test("import names rejected rows, and a large export survives slow and early readers", async () => {
  const note = "word ".repeat(3800);
  const rows = Array.from({ length: 12 }, () => `${site.address(reply.article()).url},${note}`);
  writeFileSync(inFolder("links.csv"), ["url,note", ...rows, "ftp://localhost/a,"].join("\n"));
  expect(await intake(["import", "links.csv", "--wait"])).toEqual({
    code: 1,
    out: "Read 13 rows: 12 added, 0 already saved, 1 rejected.\n12 completed, 0 failed.\n",
    err: expect.stringContaining("Row 14 was rejected"),
  });

  const slowly = await intake(["export"], { shell: '"$@" | { sleep 1; cat; }' });
  expect(JSON.parse(slowly.out).items.filter((item) => item.note === note.trim())).toHaveLength(12);
  const early = await intake(["export"], { shell: '{ "$@"; echo "code $?" >&2; } | head -c 1' });
  expect(early).toMatchObject({ out: "{", err: "code 0\n" });

  await intake(["export", "items.html"]);
  expect(readFileSync(inFolder("items.html"), "utf8")).toMatch(/^<!DOCTYPE NETSCAPE/i);
  expect(statSync(inFolder("items.html")).mode & 0o777).toBe(0o600);
  expect(await intake(["export", "links.csv"])).toMatchObject({ code: 1, err: expect.stringContaining("--force") });
});

test("import refuses dates that could be read either way, until it is told which", async () => {
  writeFileSync(inFolder("dated.csv"), `url,title,date\n${site.address(reply.article()).url},Dated,1/2/2024`);
  expect(await intake(["import", "dated.csv"])).toMatchObject({ err: expect.stringContaining("--dates") });
  expect((await intake(["import", "dated.csv", "--dates", "month-first"])).code).toBe(0);
  expect(await product.list({ q: "dated" })).toMatchObject([{ createdAt: "2024-01-02T12:00:00.000Z" }]);
});

test("import names its encoding, warnings and merged rows, and export counts the passwords it leaves out", async () => {
  const url = site.address(reply.article()).url.replace("//", "//reader:hunter2@");
  writeFileSync(inFolder("old.csv"), `url,title,Rank\n${url},Caf\x8e,1\n${url},,`, "latin1");
  expect(await intake(["import", "old.csv", "--encoding", "macintosh"])).toEqual({
    code: 0,
    out: "Read 2 rows as macintosh: 1 added, 1 already saved, 0 rejected, 1 warning.\n",
    err: expect.stringMatching(/Row 2: The column "Rank".*\n.*Row 3 was merged/),
  });

  const plain = await intake(["export"]);
  expect([plain.out.includes("hunter2"), plain.err]).toEqual([false, expect.stringContaining("password in 1 link")]);
  expect(await intake(["export", "--passwords"])).toMatchObject({ out: expect.stringContaining(url), err: "" });
});

test("doctor passes a healthy server, and names what is wrong with another", async () => {
  expect(await json(["doctor"])).toMatchObject({ ok: true, findings: { length: 7 } });

  await product.sql(`insert into intake.settings values ('import-pdf', '{"maxAttempts": "many", "paused": true}')`);
  await product.sql("insert into intake.observers values ('slack', '[]', null)");
  await product.sql("insert into intake.deliveries (observer, event, due_at) values ('slack', '{}', now())");
  const { code, out } = await intake(["doctor"]);
  expect(code).toBe(1);
  expect(out).toMatch(
    /"slack" is owed 1 event.*forget-observer slack.*maxAttempts is "many".*unset import-pdf paused/s,
  );

  expect((await intake(["forget-observer", "slack"])).code).toBe(0);
  expect(await product.sql("select from intake.deliveries where observer = 'slack'")).toEqual([]);
});

test("switch-engine refuses while the embedded runner is live", async () => {
  expect(await intake(["switch-engine"])).toMatchObject({ code: 1, err: expect.stringContaining("Stop it first") });
});

test("says when the server wants a token, and when it is not Intake", async () => {
  const refused = await intake(["list"], { env: { INTAKE_TOKEN: "" } });
  expect(refused).toMatchObject({ code: 3, err: expect.stringContaining("wants a token") });
  const stranger = await intake(["list", "--url", site.origin]);
  expect(stranger).toMatchObject({ code: 3, err: expect.stringContaining("did not answer as Intake does") });
});

test("a page is handed over, replaced, restored, trashed and put back", async () => {
  for (const word of ["first", "second"])
    writeFileSync(inFolder(`${word}.html`), articleHtml({ title: `The ${word} hive` }));
  writeFileSync(inFolder("locked.pdf"), pdf(["Secret"], { locked: true }));
  const { results } = await json(["add", "first.html", "--link", site.address(reply.never()).url, "--wait"]);
  const { id } = results[0].item;

  expect(await intake(["replace", id, "locked.pdf", "--wait"])).toMatchObject({
    code: 1,
    err: expect.stringMatching(/password.*The item is as it was/),
  });
  expect((await json(["discard", id])).waitingFile).toBeNull();
  expect((await json(["replace", id, "second.html", "--wait"])).title).toBe("The second hive");
  expect((await json(["restore-version", id, "1", "--wait"])).title).toBe("The first hive");
  expect((await intake(["versions", id])).out).toMatch(/^1 +current .*first hive.*\n2 .*second hive/);

  await intake(["trash", id]);
  expect((await intake(["list", "--trash", "--ids"])).out).toBe(`${id}\n`);
  await intake(["untrash", id]);
  expect((await intake(["empty-trash"])).out).toBe("Deleted 0 items.\n");
});
