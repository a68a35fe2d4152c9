import { execFileSync } from "node:child_process";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sql } from "drizzle-orm";
import postgres from "postgres";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { openDatabase } from "../../db/connection/connect.js";
import { recordAnswers } from "../../db/ledger/functions/claim-work.js";
import { call } from "../../db/ledger/transition.js";
import { runMigrations } from "../../db/migrations/migrate.js";
import { scannedPdf } from "../support/files.js";
import { startPooler } from "../support/pooler.js";
import { startPostgres } from "../support/postgres.js";
import { Product } from "../support/product.js";
import { reply, startSite } from "../support/site.js";
import { startStandIn } from "../support/stand-in.js";
import { selfSigned } from "../trigger/extract/fetch/certificate.js";

// PostgreSQL does not run as root.
const idOf = (flag: string) => Number(execFileSync("id", [flag, "postgres"]));
const user = process.getuid() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : undefined;
const folder = mkdtempSync(join(tmpdir(), "intake-tls-"));
if (user) chownSync(folder, user.uid, user.gid);

function privateFile(name: string, content: string): string {
  const path = join(folder, name);
  writeFileSync(path, content, { mode: 0o600 });
  if (user) chownSync(path, user.uid, user.gid);
  return path;
}

const { key, cert } = selfSigned();
const certFile = privateFile("server.crt", cert);
const cluster = await startPostgres({
  fsync: "off",
  ssl: "on",
  ssl_cert_file: certFile,
  ssl_key_file: privateFile("server.key", key),
});
const direct = new URL(cluster.url);
const admin = postgres(cluster.url, { max: 1 });
const site = await startSite();

const POOL_SIZE = 3;
// The strictest pooler: it moves a client at every turn, and forgets all session state.
const pooler = await startPooler(cluster.url, {
  default_pool_size: POOL_SIZE,
  server_round_robin: 1,
  server_reset_query_always: 1,
});
const poolerPort = pooler.port;

afterAll(async () => {
  pooler.stop();
  site.close();
  await admin.end();
  await cluster.remove();
  rmSync(folder, { recursive: true });
});

async function newDatabase(name: string, changes: Partial<URL>): Promise<string> {
  await admin`create database ${admin(name)}`;
  return Object.assign(new URL(direct), { pathname: name }, changes).href;
}

function product(env: Record<string, string>): Product {
  const created = new Product(env);
  onTestFinished(() => created.remove());
  return created;
}

const connectionsTo = (name: string) =>
  admin`select ssl from pg_stat_activity join pg_stat_ssl using (pid) where datname = ${name} and backend_type = 'client backend'`;

describe("through pgbouncer in transaction mode", () => {
  test("two servers and their workers migrate, and share three connections", async () => {
    const DATABASE_URL = await newDatabase("scaled_out", { port: poolerPort });
    const engine = await startStandIn({ DATABASE_URL });
    onTestFinished(engine.stop);
    const servers = await Promise.all([1, 2].map(() => product({ DATABASE_URL, ...engine.env }).start()));

    const sources = Array.from({ length: 24 }, (_, index) =>
      index % 4 === 0 ? site.address(reply.status(503), reply.article()) : site.address(reply.article()),
    );
    const ids = await Promise.all([
      ...sources.map(({ url }, index) => servers[index % 2].save(url, { bulk: index % 3 === 0 })),
      servers[0].upload("scan.pdf", await scannedPdf(["orchard"])),
    ]);
    for (const id of ids) expect((await servers[1].settled(id)).status).toBe("completed");

    expect(sources.map(({ requests }) => requests.length)).toEqual(
      sources.map((_, index) => (index % 4 === 0 ? 2 : 1)),
    );
    expect(await servers[0].list({ q: "orchard", limit: "100" })).toContainEqual(
      expect.objectContaining({ id: ids.at(-1) }),
    );
    expect(await servers[0].sql("select reason from intake.events where type = 'warning'")).toEqual([]);
    expect(servers.map(({ output }) => output).join("")).not.toMatch(/"level":"(warn|error)"/);
    expect((await connectionsTo("scaled_out")).length).toBeLessThanOrEqual(POOL_SIZE);
  });

  test("statements are prepared only where it is not in the way", async () => {
    const pooled = await newDatabase("prepared", { port: poolerPort });
    const prepares = async (url: string) => {
      const db = openDatabase(url, 1);
      onTestFinished(() => db.$client.end());
      await runMigrations(db);
      await call(db.$client, { subscriptions: [] }, recordAnswers, {});
      return db.$client.options.prepare;
    };
    expect(await prepares(pooled)).toBe(false);
    expect(await prepares(Object.assign(new URL(pooled), { port: direct.port }).href)).toBe(true);
  });

  test("a URL as Prisma's users have it works, on a database with another DateStyle", async () => {
    const search = "pgbouncer=true&schema=public&connection_limit=1&pool_timeout=0";
    const DATABASE_URL = await newDatabase("prisma", { port: poolerPort, search });
    await admin`alter database prisma set DateStyle = 'SQL, DMY'`;
    const server = await product({ DATABASE_URL }).start();
    const item = await server.settled(await server.save(site.address(reply.article()).url));
    expect([item.status, Math.abs(Date.now() - Date.parse(item.createdAt)) < 3_600_000]).toEqual(["completed", true]);
  });

  test("the embedded runner works, and its lock still keeps a second one out", async () => {
    const DATABASE_URL = await newDatabase("one_machine", { port: poolerPort });
    const server = await product({ DATABASE_URL }).start();
    expect((await server.settled(await server.save(site.address(reply.article()).url))).status).toBe("completed");
    await expect(product({ DATABASE_URL }).start()).rejects.toThrow("there can be only one");
  });
});

describe("TLS", () => {
  test("the URL alone makes the server and its workers encrypt and verify", async () => {
    const search = `sslmode=verify-full&sslrootcert=${certFile}`;
    const server = await product({
      DATABASE_URL: await newDatabase("secure", { hostname: "localhost", search }),
    }).start();
    expect((await server.settled(await server.save(site.address(reply.article()).url))).status).toBe("completed");
    const connections = await connectionsTo("secure");
    expect(new Set(connections.map(({ ssl }) => ssl))).toEqual(new Set([true]));
  });

  test("a private authority can come from a variable, for the server and its workers", async () => {
    const DATABASE_URL = await newDatabase("private", { hostname: "localhost", search: "sslmode=verify-full" });
    const server = await product({ DATABASE_URL, INTAKE_CA_CERT: cert }).start();
    expect((await server.settled(await server.save(site.address(reply.article()).url))).status).toBe("completed");
  });

  test("a certificate that nobody vouches for stops the start, with the cause", async () => {
    const DATABASE_URL = await newDatabase("unknown", { hostname: "localhost", search: "sslmode=verify-full" });
    await expect(product({ DATABASE_URL }).start()).rejects.toThrow(/DATABASE_URL: self.signed certificate/);
  });

  async function isEncrypted(search: string): Promise<boolean> {
    const db = openDatabase(Object.assign(new URL(direct), { search }).href, 1);
    onTestFinished(() => db.$client.end());
    const [{ ssl }] = await db.execute(sql`select ssl from pg_stat_ssl where pid = pg_backend_pid()`).catch((error) => {
      throw error.cause;
    });
    return ssl;
  }

  test("verify-full refuses a certificate for another name", async () => {
    await expect(isEncrypted(`sslmode=verify-full&sslrootcert=${certFile}`)).rejects.toThrow("does not match");
  });

  test.each([
    ["sslmode=require", true],
    ["", true],
  ])("with %j, encryption is %s", async (search, expected) => {
    expect(await isEncrypted(search)).toBe(expected);
  });
});
