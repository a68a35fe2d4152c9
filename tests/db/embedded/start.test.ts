import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { takeLock } from "../../../db/embedded/lock.js";
import { pruneScratchDir, scratchDir, scratchSocketDir, shortPath } from "../../../db/embedded/socket.js";
import { findEmbeddedDatabase } from "../../../db/embedded/start.js";
import { connect, runScript, start, temporaryFolder } from "./fixtures.js";

const modeOf = (...path) => fs.statSync(join(...path)).mode & 0o777;
/** A zombie has ended, though nothing may have reaped it. */
const isRunning = (pid) => /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout);

/** A parent that writes a row at start, and another when it is asked to stop. */
const runParent = (dataDir) =>
  runScript(
    `import postgres from "postgres";
     import { startEmbeddedDatabase } from "#dist/db/embedded/start.js";
     const database = await startEmbeddedDatabase({ dataDir: process.argv[1], onProblem: console.log });
     const sql = postgres(database.url, { prepare: false });
     await sql\`create table notes as select 'started' as body\`;
     for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, async () => {
       await sql\`insert into notes values ('stopping')\`;
       await database.stop();
     });
     console.log(database.pid);`,
    dataDir,
  );

async function readyParent(dataDir) {
  const parent = runParent(dataDir);
  await expect.poll(() => parent.lines).toHaveLength(1);
  return { ...parent, databasePid: parent.lines[0] };
}

const notesIn = async (dataDir) =>
  (await connect((await start(dataDir)).url)`select body from notes`).map((row) => row.body);

describe("the data folder", () => {
  test("may have a long and awkward path, is private, and is found only while its database runs", async () => {
    const dataDir = join(temporaryFolder(), "my données, 100% & more?", "x".repeat(150));
    expect(await findEmbeddedDatabase(dataDir)).toBeUndefined();
    const database = await start(dataDir);
    expect(await connect(database.url)`select 1 as one`).toEqual([{ one: 1 }]);
    expect(await findEmbeddedDatabase(dataDir)).toBe(database.url);
    expect([modeOf(dataDir), modeOf(dataDir, "sockets"), modeOf(dataDir, "pgdata")]).toEqual([0o700, 0o700, 0o700]);

    await database.stop();
    expect(await findEmbeddedDatabase(dataDir)).toBeUndefined();
    expect(fs.readdirSync(join(dataDir, "sockets"))).toEqual([]);
    expect(database.problems).toEqual([]);
  });

  test("opens after a first start was killed halfway, and other files in it are left alone", async () => {
    const dataDir = temporaryFolder();
    fs.writeFileSync(join(dataDir, "mine.txt"), "mine");
    fs.chmodSync(dataDir, 0o755);
    const parent = runParent(dataDir);
    await expect.poll(() => fs.existsSync(join(dataDir, "pgdata/PG_VERSION")), { interval: 1 }).toBe(true);
    process.kill(-parent.pid, "SIGKILL");
    await parent.closed;
    fs.rmSync(join(dataDir, "pgdata/global"), { recursive: true, force: true });

    expect(await connect((await start(dataDir)).url)`select 1 as one`).toEqual([{ one: 1 }]);
    expect(fs.readdirSync(dataDir).sort()).toEqual(["mine.txt", "pgdata", "pgdata.reserve", "sockets"]);
    expect(modeOf(dataDir)).toBe(0o755);
  });

  test.each([
    ["PG_VERSION", /made by Postgres 17.*`intake backup` with the old.*`intake restore`/],
    ["mine.txt", /pgdata is not a database/],
  ])("is refused and left as it is when its pgdata holds a foreign %s", async (name, message) => {
    const dataDir = temporaryFolder();
    fs.mkdirSync(join(dataDir, "pgdata"));
    fs.writeFileSync(join(dataDir, "pgdata", name), "17\n");
    await expect(start(dataDir)).rejects.toThrow(message);
    expect(fs.readdirSync(join(dataDir, "pgdata"))).toEqual([name]);
  });

  test("is refused when it is a file, or under one", async () => {
    const file = join(temporaryFolder(), "file");
    fs.writeFileSync(file, "");
    await expect(start(file)).rejects.toThrow(`Cannot use ${file} as the data folder: it is a file`);
    await expect(start(join(file, "data"))).rejects.toThrow("part of its path is a file");
  });

  test("is refused when it cannot be written", async () => {
    const dataDir = temporaryFolder();
    fs.chmodSync(dataDir, 0o555);
    const parent = runScript(
      `import { startEmbeddedDatabase } from "#dist/db/embedded/start.js";
       if (process.getuid() === 0) process.setuid("nobody");
       await startEmbeddedDatabase({ dataDir: process.argv[1] }).catch((error) => console.log(error.message));`,
      dataDir,
    );
    await parent.closed;
    expect(parent.lines).toEqual([`Cannot use ${dataDir} as the data folder: this user may not write to it.`]);
  });
});

describe("the lock", () => {
  test("lets one of several simultaneous starts through, and refuses another even while that one is frozen", async () => {
    const dataDir = temporaryFolder();
    const results = await Promise.allSettled([start(dataDir), start(dataDir), start(dataDir)]);
    const refusal = `Another Intake is already using the data folder ${dataDir}`;
    expect(results.filter((result) => result.reason?.message.includes(refusal))).toHaveLength(2);
    const winner = results.find((result) => result.value).value;

    process.kill(winner.pid, "SIGSTOP");
    await expect(start(dataDir)).rejects.toThrow(refusal);
    process.kill(winner.pid, "SIGCONT");
    expect(await connect(winner.url)`select 1 as one`).toEqual([{ one: 1 }]);
  });

  test("goes to exactly one of claims that all see each other", async () => {
    const dir = temporaryFolder();
    const locks = (await Promise.all(Array.from({ length: 8 }, () => takeLock(dir)))).filter(Boolean);
    for (const lock of locks) lock.close();
    expect(locks).toHaveLength(1);
  });

  test("is free after every process is killed, and the dead claim is cleared", async () => {
    const dataDir = temporaryFolder();
    process.kill(-(await readyParent(dataDir)).pid, "SIGKILL");
    expect(await notesIn(dataDir)).toEqual(["started"]);
    expect(fs.readdirSync(join(dataDir, "sockets")).filter((name) => name.startsWith("lock-"))).toHaveLength(1);
  });
});

describe("the process", () => {
  test("dies with a killed parent, even in the middle of a statement", async () => {
    const dataDir = temporaryFolder();
    const parent = await readyParent(dataDir);
    const sql = connect(await findEmbeddedDatabase(dataDir));
    sql`copy (select) to '/pglite/data/busy'; select pg_sleep(600)`.simple().catch(() => {});
    await expect.poll(() => fs.existsSync(join(dataDir, "pgdata/busy"))).toBe(true);
    process.kill(parent.pid, "SIGKILL");
    expect(await notesIn(dataDir)).toEqual(["started"]);
    expect(isRunning(parent.databasePid)).toBe(false);
  });

  test.each(["SIGINT", "SIGTERM"])("serves the parent's last writes after %s to the whole group", async (signal) => {
    const dataDir = temporaryFolder();
    const parent = await readyParent(dataDir);
    expect(isRunning(parent.databasePid)).toBe(true);
    process.kill(-parent.pid, signal);
    expect(await parent.closed).toEqual([0, null]);
    expect(parent.lines).toHaveLength(1);
    expect(isRunning(parent.databasePid)).toBe(false);
    expect(await notesIn(dataDir)).toEqual(["started", "stopping"]);
  });

  test("stops cleanly under an open transaction, which is rolled back", async () => {
    const dataDir = temporaryFolder();
    const database = await start(dataDir);
    const open = await connect(database.url).reserve();
    await open`create table notes (body text)`;
    await open`begin; insert into notes values ('uncommitted')`.simple();
    await database.stop();
    // Byte 16 of the control file is the cluster's state, and 1 is "shut down".
    expect(fs.readFileSync(join(dataDir, "pgdata/global/pg_control"))[16]).toBe(1);
    expect(await notesIn(dataDir)).toEqual([]);
  });
});

describe("the temporary folder", () => {
  function useOwnTemporaryFolder() {
    vi.stubEnv("TMPDIR", fs.mkdtempSync("/tmp/intake-test-"));
    const dir = process.env.TMPDIR;
    onTestFinished(() => {
      vi.unstubAllEnvs();
      fs.rmSync(dir, { recursive: true });
    });
    return dir;
  }

  test("is cleared of old leftovers, and of nothing in use", async () => {
    const dir = useOwnTemporaryFolder();
    const running = await start();
    fs.mkdirSync(join(dir, "still here"));
    shortPath(join(dir, "still here"));
    const inUse = fs.readdirSync(scratchDir());
    scratchSocketDir();
    shortPath(join(dir, "long gone"));
    for (const name of fs.readdirSync(scratchDir())) fs.lutimesSync(join(scratchDir(), name), 0, 0);

    await pruneScratchDir();
    expect(fs.readdirSync(scratchDir())).toEqual(inUse);
    expect(await connect(running.url)`select 1 as one`).toEqual([{ one: 1 }]);
  });

  test("is refused when others can open it", async () => {
    useOwnTemporaryFolder();
    fs.chmodSync(scratchDir(), 0o777);
    await expect(start()).rejects.toThrow("must be a folder that only you can open");
  });
});
