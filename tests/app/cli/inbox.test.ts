import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { moveAway, whyToLeave } from "../../../app/cli/inbox.js";
import { pdf } from "../../support/files.js";
import { Product } from "../../support/product.js";
import { intakeOf } from "./intake.js";

const product = new Product();
const intake = intakeOf(product);
beforeAll(async () => (await product.start()).set("all", { paused: true }));
afterAll(() => product.remove());

const at = (path) => join(product.folder, path);

function write(path, content = `The text of ${path}`) {
  fs.mkdirSync(dirname(at(path)), { recursive: true });
  fs.writeFileSync(at(path), content);
  return { path: at(path), name: "scan.txt", stats: fs.statSync(at(path)) };
}

const filesIn = (folder) =>
  Object.fromEntries(
    fs
      .readdirSync(folder, { recursive: true })
      .filter((name) => fs.statSync(join(folder, name)).isFile())
      .map((name) => [name, fs.readFileSync(join(folder, name), "latin1")]),
  );

test.concurrent("a folder that is added again leaves its items in the trash, and a file that is named does not", async () => {
  write("again/junk.txt");
  const id = (await intake(["add", "again"])).out.slice(0, 36);
  await product.act(id, "trash");
  expect(await intake(["add", "again"])).toMatchObject({ code: 0, out: `${id}  left in the trash  junk.txt\n` });
  expect(await product.list({ trash: true })).toMatchObject([{ id }]);
  expect((await intake(["add", "again/junk.txt"])).out).toContain("taken out of the trash");
});

test.concurrent("a folder that is added again retries none of its failures", async () => {
  write("broken/torn.txt", "Torn");
  const id = (await intake(["add", "broken"])).out.slice(0, 36);
  await product.act(id, "cancel");
  await intake(["add", "broken"]);
  expect(await product.item(id)).toMatchObject({ status: "failed", steps: [{ state: "failed" }] });
});

test.concurrent("two runs at once file an inbox under its folders' tags, and overwrite nothing", async () => {
  const unfinished = pdf(["Half"]).subarray(0, 100).toString("latin1");
  write("inbox/scan.txt", "New");
  write("inbox/[done]/scan.txt", "Old");
  write("inbox/Archive/Smith, John/will.txt", "Will");
  write("inbox/half.pdf", Buffer.from(unfinished, "latin1"));
  const args = ["add", "inbox", "--folder-tags", "--tags", "post", "--date", "1 May 2020", "--move-to", "inbox/[done]"];
  const runs = await Promise.all([intake(args), intake(args)]);

  for (const run of runs)
    expect(run).toMatchObject({ code: 0, err: expect.stringContaining("half.pdf: It is still being") });
  expect(filesIn(at("inbox"))).toEqual({
    "[done]/scan.txt": "Old",
    "[done]/scan (2).txt": "New",
    "[done]/Archive/Smith, John/will.txt": "Will",
    "half.pdf": unfinished,
  });
  const filed = await product.list({ date: "2020-05-01", archived: false });
  expect(filed.map(({ tags }) => tags).sort()).toEqual([["post"], ["post", "Archive (folder)", "Smith John"]]);

  fs.rmSync(at("inbox/half.pdf"));
  expect(await intake(args)).toEqual({ code: 0, out: "", err: "" });
  expect(await intake(["add", "inbox", "--move-to", "inbox/"])).toMatchObject({ code: 2 });
});

test.concurrent("a file stays where it is until it has been stored", async () => {
  write("offline/scan.txt", "Kept");
  expect(await intake(["add", "offline", "--move-to", "filed"], { env: { PORT: "2" } })).toMatchObject({ code: 3 });
  expect(filesIn(at("offline"))).toEqual({ "scan.txt": "Kept" });
});

test("a file that has grown since it was listed is neither saved nor moved", async () => {
  const listed = write("growing/scan.txt", "Page 1");
  expect(await whyToLeave(listed)).toBeUndefined();
  fs.appendFileSync(listed.path, ", page 2");
  expect(await whyToLeave(listed)).toContain("still being written");
  await expect(moveAway(listed, at("grown"))).rejects.toThrow("still being written");
  expect([filesIn(at("growing")), filesIn(at("grown"))]).toEqual([{ "scan.txt": "Page 1, page 2" }, {}]);
});

const elsewhere = ["/dev/shm", "/var/tmp"].find(
  (path) => fs.existsSync(path) && fs.statSync(path).dev !== fs.statSync(tmpdir()).dev,
);

test.runIf(elsewhere)("a file is moved to another file system with its time, once it has long been still", async () => {
  const target = fs.mkdtempSync(join(elsewhere, "intake-test-"));
  onTestFinished(() => fs.rmSync(target, { recursive: true }));
  fs.writeFileSync(join(target, "scan.txt"), "Old");
  const listed = write("across/scan.txt", "New");
  fs.utimesSync(listed.path, 1e9, 1e9);
  const stats = fs.statSync(listed.path);
  expect(await moveAway({ ...listed, stats }, target)).toBeUndefined();
  const moved = await moveAway({ ...listed, stats: Object.assign(stats, { ctimeMs: 0 }) }, target);
  expect([filesIn(at("across")), filesIn(target)]).toEqual([{}, { "scan.txt": "Old", "scan (2).txt": "New" }]);
  expect(fs.statSync(moved).mtimeMs).toBe(1e12);
});
