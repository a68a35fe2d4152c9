import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { statfsSync } from "node:fs";
import { appendFile, rm, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { onPostgres } from "../../support/database.js";
import { form, Product } from "../../support/product.js";
import { latch, reply, startSite } from "../../support/site.js";
import { intakeOf } from "../cli/intake.js";

const MEGABYTE = 1024 * 1024;
const site = await startSite();
afterAll(() => site.close());

/** Linux lets any user mount a tmpfs in a namespace of their own, unless that has been switched off. */
const canMount = spawnSync("unshare", ["-Urm", "mount", "-t", "tmpfs", "none", tmpdir()]).status === 0;

describe.runIf(canMount && !onPostgres)("the embedded database on a small disk", () => {
  const product = new Product();
  let namespace: ChildProcess;
  let disk: string;

  beforeAll(async () => {
    const script = 'mount -t tmpfs -o size=520m none "$0" && echo mounted && cat';
    namespace = spawn("unshare", ["-Urm", "sh", "-c", script, product.folder]);
    await once(namespace.stdout, "data");
    disk = `/proc/${namespace.pid}/root${product.folder}`;
    product.env.INTAKE_DATA_DIR = disk;
    product.env.TMPDIR = join(product.folder, "tmp");
    await putTemporaryFolderIn(tmpdir());
    await product.start();
  });
  afterAll(async () => {
    await product.kill();
    namespace.kill();
    await product.remove();
  });

  async function putTemporaryFolderIn(folder: string) {
    await rm(product.env.TMPDIR, { force: true });
    await symlink(folder, product.env.TMPDIR);
  }

  const freeMegabytes = () => (statfsSync(disk).bavail * statfsSync(disk).bsize) / MEGABYTE;
  const health = async () => (await product.call("GET", "/healthz")).status;
  // The database may take some of the room meanwhile, and then the disk is just as full.
  const fillDisk = (leaving = 0) =>
    appendFile(join(disk, "filler"), Buffer.alloc(Math.max(0, freeMegabytes() - leaving) * MEGABYTE)).catch((error) =>
      expect(error.code).toBe("ENOSPC"),
    );

  async function uploadAll(count: number) {
    const files = [];
    for (const bytes of Array.from({ length: count }, () => randomBytes(20 * MEGABYTE))) {
      files.push({ bytes, id: await product.upload("noise.bin", bytes) });
    }
    return files;
  }

  test("with no byte free, it says why, fails nothing, and gives back the space of what is deleted", async () => {
    const files = await uploadAll(10);
    const kept = files.pop();
    const { released, release } = latch();
    const page = site.address(reply.after(released, reply.article()));
    const inFlight = await product.save(page.url);
    await expect.poll(() => page.requests).toHaveLength(1);

    await fillDisk();
    await expect.poll(health).toBe(503);
    release();
    const refused = { status: 507, body: { error: { code: "disk_full" } } };
    expect(await product.call("POST", "/api/items", { url: `${page.url}/other` })).toMatchObject(refused);
    expect(await product.call("POST", "/api/items", form("a.txt", "a"))).toMatchObject(refused);
    expect(await product.call("POST", "/api/imports", form("a.txt", `${page.url}/listed`))).toMatchObject(refused);
    expect((await product.get("/api/stats")).engine.diskFull).toBe(true);
    expect(await product.get("/metrics")).toContain("intake_disk_full 1");
    expect((await intakeOf(product)(["doctor"])).out).toMatch(/problem +disk/);
    expect(product.output).toMatch(/"level":"error".*is nearly full/);

    await product.ok("DELETE", `/api/items/${files.pop().id}`);
    for (const { id } of files) await product.act(id, "trash");
    await product.ok("DELETE", "/api/trash");
    await expect.poll(freeMegabytes).toBeGreaterThan(144);
    await expect.poll(health).toBe(200);

    expect(await product.settled(inFlight)).toMatchObject({ status: "completed", steps: [{ attempts: 1 }, {}] });
    const original = await fetch(`${product.url}/api/items/${kept.id}/file`);
    expect(kept.bytes.equals(Buffer.from(await original.arrayBuffer()))).toBe(true);
    expect(product.output).not.toMatch(/crashed|maintenance failed/);
  });

  test("uploads are refused before the disk is full, and it starts again on one that is", async () => {
    await fillDisk(144);
    await expect(uploadAll(8)).rejects.toThrow("507");
    expect(freeMegabytes()).toBeGreaterThan(50);

    await product.kill();
    await fillDisk();
    await product.start();
    expect(await health()).toBe(503);
    for (const { id } of await product.list()) await product.ok("DELETE", `/api/items/${id}`);
    expect(await product.list()).toEqual([]);
  });

  test("a backup, an export and a restore stop before the disk is full, and say why", async () => {
    await rm(join(disk, "filler"), { force: true });
    await expect.poll(health).toBe(200);
    const files = await uploadAll(2);
    const intake = intakeOf(product);
    const elsewhere = join(product.folder, "backup.gz");
    const tooFull = (what) => ({ code: 1, err: expect.stringMatching(`The disk of .* is too full for ${what}`) });
    await fillDisk(60);

    expect(await intake(["backup", elsewhere])).toMatchObject({ code: 0 });
    expect(await intake(["backup", join(disk, "backup.gz")])).toMatchObject(tooFull("backup.gz. It had \\d+ MB free"));
    expect(await intake(["export", join(disk, "items.csv")])).toMatchObject({ code: 0 });
    await fillDisk();
    expect(await intake(["export", join(disk, "more.csv")])).toMatchObject({
      code: 1,
      err: expect.stringContaining("full"),
    });

    await rm(join(disk, "filler"));
    await fillDisk(60);
    await putTemporaryFolderIn(disk);
    expect(await product.call("POST", "/api/backup")).toMatchObject({
      status: 507,
      body: { error: { code: "disk_full" } },
    });
    expect(await intake(["backup", elsewhere, "--force"])).toMatchObject(tooFull("the copy .* TMPDIR"));
    await putTemporaryFolderIn(tmpdir());

    await rm(join(disk, "filler"));
    await fillDisk(180);
    const env = { INTAKE_DATA_DIR: join(disk, "restored") };
    expect(await intake(["restore", elsewhere], { env })).toMatchObject(tooFull("this backup.* Nothing was restored"));
    await rm(env.INTAKE_DATA_DIR, { recursive: true });
    for (const { id } of files) await product.ok("DELETE", `/api/items/${id}`);
    expect(product.output).not.toMatch(/crashed/);
  });

  test("if the reserve is taken too, the database stops, and comes back with all that it had", async () => {
    await rm(join(disk, "filler"));
    await expect.poll(health).toBe(200);
    const [kept] = await uploadAll(1);
    await product.settled(kept.id);

    await fillDisk(60);
    await rm(join(disk, "pgdata.reserve"));
    await fillDisk();
    const outgrowWal = "select pg_logical_emit_message(false, '', ''), pg_switch_wal() from generate_series(1, 20)";
    await expect(product.sql(outgrowWal)).rejects.toThrow();
    await expect.poll(() => product.output).toMatch(/crashed.*No space left.*Starting it again/);

    await rm(join(disk, "filler"));
    await expect.poll(health).toBe(200);
    const original = await fetch(`${product.url}/api/items/${kept.id}/file`);
    expect(kept.bytes.equals(Buffer.from(await original.arrayBuffer()))).toBe(true);
  });
});

test.runIf(onPostgres)("a save that PostgreSQL has no room for is explained, and shows in the health", async () => {
  const product = await new Product().start();
  onTestFinished(() => product.remove());
  await product.sql("create function no_room() returns trigger language plpgsql as $$ begin raise disk_full; end $$");
  await product.sql("create trigger no_room before insert on intake.items execute function no_room()");

  const error = { code: "disk_full" };
  expect(await product.call("POST", "/api/items", { url: site.origin })).toMatchObject({
    status: 507,
    body: { error },
  });
  expect(await product.call("GET", "/healthz")).toMatchObject({ status: 503, body: { error } });
  expect(product.output).toContain("disk is full");
});
