import { execFile, spawnSync } from "node:child_process";
import { randomInt, randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { appendFile, chown, mkdtemp, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

const run = promisify(execFile);
const output = async (command: string, ...args: string[]) => (await run(command, args)).stdout.trim();

/** A throwaway PostgreSQL cluster on loopback, which can be stopped and started again at the same URL. */
export async function startPostgres(settings: Record<string, string> = {}) {
  const bin = await output("pg_config", "--bindir").catch((cause) => {
    throw new Error("This needs PostgreSQL 15 or later installed, with pg_config on the PATH.", { cause });
  });
  // PostgreSQL refuses to run as root.
  const user =
    process.getuid?.() === 0
      ? { uid: Number(await output("id", "-u", "postgres")), gid: Number(await output("id", "-g", "postgres")) }
      : undefined;
  const dir = await mkdtemp(join(tmpdir(), "intake-postgres-"));
  if (user) await chown(dir, user.uid, user.gid);
  const cluster = join(dir, "cluster");
  const tool = (name: string, ...args: string[]) =>
    run(join(bin, name), ["-D", cluster, ...args], { cwd: dir, ...user });

  const password = randomUUID();
  const port = await freePort();
  await writeFile(join(dir, "password"), password);
  await tool(
    "initdb",
    "--username=postgres",
    "--auth=password",
    "--pwfile=password",
    "-E",
    "UTF8",
    "--locale=C.UTF-8",
    "--no-sync",
  );
  const all = { port, listen_addresses: "127.0.0.1", unix_socket_directories: "", max_connections: 300, ...settings };
  const lines = Object.entries(all).map(([name, value]) => `${name} = '${value}'\n`);
  await appendFile(join(cluster, "postgresql.conf"), lines.join(""));

  async function start() {
    await tool("pg_ctl", "start", "--wait", "--log=log");
  }
  /** `immediate` is a crash: the next start recovers from the WAL. */
  async function stop(mode: "fast" | "immediate" = "fast") {
    if (existsSync(join(cluster, "postmaster.pid"))) await tool("pg_ctl", "stop", "--wait", `--mode=${mode}`);
  }
  function removeNow() {
    spawnSync(join(bin, "pg_ctl"), ["stop", "-D", cluster, "--wait", "--mode=immediate"], { cwd: "/", ...user });
    rmSync(dir, { recursive: true, force: true });
  }
  async function remove() {
    process.off("exit", removeNow);
    removeNow();
  }

  // pg_ctl puts the server beyond the reach of Ctrl-C, and an interrupted run skips its teardown.
  process.once("exit", removeNow);
  await start();
  return { url: `postgres://postgres:${password}@127.0.0.1:${port}/postgres`, start, stop, remove };
}

/** From below the range that the system hands out, so that no other test is given it while its server is down. */
export async function freePort(): Promise<number> {
  const port = randomInt(10_000, 32_768);
  const server = createServer().listen(port, "127.0.0.1");
  try {
    await once(server, "listening");
  } catch (error) {
    if (Object(error).code === "EADDRINUSE") return freePort();
    throw error;
  }
  await once(server.close(), "close");
  return port;
}
