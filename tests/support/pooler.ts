// A database as deployed tasks meet it: behind a transaction pooler, and some way off.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "./postgres.js";
import { until } from "./product.js";

/** pgbouncer in transaction mode, in front of the cluster at `clusterUrl`. */
export async function startPooler(clusterUrl: string, settings: Record<string, string | number> = {}) {
  const cluster = new URL(clusterUrl);
  const folder = mkdtempSync(join(tmpdir(), "intake-pooler-"));
  // It refuses to run as root.
  const idOf = (flag: string) => Number(execFileSync("id", [flag, "postgres"]));
  const user = process.getuid() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);

  const port = await freePort();
  const all = {
    ...{ listen_addr: "127.0.0.1", listen_port: port, unix_socket_dir: "", pool_mode: "transaction" },
    ...{ auth_type: "plain", auth_file: "users.txt", server_login_retry: 1, ...settings },
  };
  const lines = Object.entries(all).map(([name, value]) => `${name} = ${value}`);
  writeFileSync(join(folder, "users.txt"), `"postgres" "${cluster.password}"\n`);
  writeFileSync(
    join(folder, "pgbouncer.ini"),
    ["[databases]", `* = host=127.0.0.1 port=${cluster.port}`, "[pgbouncer]", ...lines, ""].join("\n"),
  );

  const pooler = spawn("/usr/sbin/pgbouncer", ["pgbouncer.ini"], { ...user, cwd: folder });
  function stop() {
    process.off("exit", stop);
    pooler.kill("SIGKILL");
    rmSync(folder, { recursive: true });
  }
  process.once("exit", stop);
  let log = "";
  pooler.stderr.on("data", (chunk) => (log = (log + chunk).slice(-5000)));
  await until("pgbouncer", () => {
    if (pooler.exitCode !== null) throw new Error(log);
    return log.includes("process up");
  });
  return { port, stop };
}

/** The same at the far end of a line. */
export const startDistantPooler = async (clusterUrl: string) => startLine(await startPooler(clusterUrl));

/**
 * A line to a server, whose replies take `delayMs`, and which can be cut. A round trip is counted each time that a client
 * sends something after it has had a reply.
 */
export async function startLine(farEnd: { port: number; stop?: () => void }) {
  const clients = new Set();
  const line = { delayMs: 0, roundTrips: 0, isCut: false };

  const server = createServer({ noDelay: true }, (client) => {
    const far = connect({ host: "127.0.0.1", port: farEnd.port, noDelay: true });
    let awaitsReply = false;
    let delivered: Promise<unknown> = Promise.resolve();
    const deliver = (act) => {
      delivered = Promise.all([delivered, line.delayMs && sleep(line.delayMs)]).then(act);
    };
    clients.add(client);
    client.on("data", (request) => {
      line.roundTrips += Number(!awaitsReply);
      awaitsReply = true;
      far.write(request);
    });
    far.on("data", (reply) =>
      deliver(() => {
        awaitsReply = false;
        client.write(reply);
      }),
    );
    client.on("error", () => {}).on("close", () => clients.delete(client) && far.destroy());
    far.on("error", () => {}).on("close", () => deliver(() => client.destroy()));
    if (line.isCut) client.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  function cut() {
    line.isCut = true;
    for (const client of clients) client.destroy();
  }
  return Object.assign(line, {
    /** A URL of the cluster, as it is reached over this line. */
    urlOf: (direct: string) => Object.assign(new URL(direct), { port: server.address().port }).href,
    cut,
    stop() {
      cut();
      server.close();
      farEnd.stop?.();
    },
  });
}
