// Each client's words for TLS in a URL, against a real server.
import { execFileSync } from "node:child_process";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { pingPostgres } from "../../app/server/database-watch.js";
import { openDatabase } from "../../db/connection/connect.js";
import { openPool } from "../../db/connection/pool.js";
import { runMigrations } from "../../db/migrations/migrate.js";
import { startPooler } from "../support/pooler.js";
import { startPostgres } from "../support/postgres.js";
import { certificate } from "../trigger/extract/fetch/certificate.js";

// PostgreSQL does not run as root.
const idOf = (flag: string) => Number(execFileSync("id", [flag, "postgres"]));
const folder = mkdtempSync(join(tmpdir(), "intake-tls-"));
const giveToServer = (path: string) => process.getuid() === 0 && chownSync(path, idOf("-u"), idOf("-g"));
giveToServer(folder);

function file(name: string, content: string): string {
  const path = join(folder, name);
  writeFileSync(path, content, { mode: 0o600 });
  giveToServer(path);
  return path;
}

const authority = certificate("authority");
const all = {
  authority,
  stranger: certificate("stranger"),
  server: certificate("localhost", authority),
  client: certificate("client", authority),
};
for (const [name, { key, cert }] of Object.entries(all)) {
  file(`${name}.key`, key);
  file(`${name}.crt`, cert);
}

const openssl = (command: string) => execFileSync("openssl", command.split(" "), { cwd: folder, stdio: "pipe" });
openssl("pkcs12 -export -in client.crt -inkey client.key -out client.p12 -passout pass:secret");
openssl("pkey -in client.key -aes256 -out locked.key -passout pass:secret");
file("revoked.txt", "");
file("ca.cnf", "[ca]\ndefault_ca = own\n[own]\ndatabase = revoked.txt\ndefault_md = sha256\ndefault_crl_days = 30\n");
openssl("ca -config ca.cnf -cert authority.crt -keyfile authority.key -revoke server.crt");
openssl("ca -config ca.cnf -cert authority.crt -keyfile authority.key -gencrl -out revoked.crl");

const cluster = await startPostgres({
  fsync: "off",
  unix_socket_directories: folder,
  hba_file: file("hba.conf", "hostnossl encrypted all all reject\nhost all all all password\nlocal all all password\n"),
  ssl: "on",
  ssl_cert_file: join(folder, "server.crt"),
  ssl_key_file: join(folder, "server.key"),
  ssl_ca_file: join(folder, "authority.crt"),
  ssl_max_protocol_version: "TLSv1.2",
});
// It offers its clients no TLS.
const pooler = await startPooler(cluster.url);

afterEach(() => vi.unstubAllEnvs());
afterAll(async () => {
  pooler.stop();
  await cluster.remove();
  rmSync(folder, { recursive: true });
});

/** The server's certificate is for localhost, and not for the address that the URL has by default. */
function urlWith(query: string, changes: Partial<URL> = {}): string {
  const search = query.replace(/\w+\.(crt|key|p12|crl)\b/g, (name) => join(folder, name));
  return Object.assign(new URL(cluster.url), { search }, changes).href;
}

async function ask(url: string, statement = "select ssl, client_dn from pg_stat_ssl where pid = pg_backend_pid()") {
  const pool = openPool(url, { max: 1 });
  const [row] = await pool.unsafe(statement).finally(() => pool.end());
  return row;
}

test.each([
  "",
  "sslmode=prefer&gssencmode=disable&keepalives=1&keepalives_idle=30",
  "sslmode=require&uselibpqcompat=true",
  "sslmode=no-verify",
  "sslmode=verify-ca&sslrootcert=authority.crt",
  "sslcert=authority.crt",
  "sslcert=stranger.crt&sslaccept=accept_invalid_certs",
])("%j is encrypted", async (query) => {
  expect(await ask(urlWith(query))).toEqual({ ssl: true, client_dn: null });
});

test("Prisma's sslcert vouches for the server", async () => {
  const url = urlWith("sslmode=require&sslcert=authority.crt&sslaccept=strict", { hostname: "localhost" });
  expect(await ask(url)).toEqual({ ssl: true, client_dn: null });
});

test.each([
  "sslcert=client.crt&sslkey=client.key",
  "sslcert=client.crt&sslkey=locked.key&sslpassword=secret&sslrootcert=authority.crt",
  "sslcert=authority.crt&sslidentity=client.p12&sslpassword=secret",
])("%s shows the client's certificate", async (query) => {
  expect(await ask(urlWith(query))).toEqual({ ssl: true, client_dn: "/CN=client" });
});

test.each([
  ["ssl=true", /self.signed|unable to verify/],
  ["sslcert=stranger.crt", /self.signed|unable to verify/],
  ["sslmode=require&sslrootcert=stranger.crt", /self.signed|unable to verify/],
  ["sslcert=authority.crt&sslaccept=strict", /does not match/],
  ["sslrootcert=authority.crt&sslcrl=revoked.crl", /revoked/],
  ["ssl_min_protocol_version=TLSv1.3", /protocol version/],
])("%s refuses this server", async (query, why) => {
  await expect(ask(urlWith(query))).rejects.toThrow(why);
});

test("PGSSLMODE decides where the URL does not", async () => {
  vi.stubEnv("PGSSLMODE", "disable");
  expect(await ask(urlWith(""))).toMatchObject({ ssl: false });
  expect(await ask(urlWith("sslmode=require"))).toMatchObject({ ssl: true });
  vi.stubEnv("PGSSLMODE", "verify-full");
  await expect(ask(urlWith(""))).rejects.toThrow(/self.signed|unable to verify/);
});

test("a Unix socket works whatever PGSSLMODE says", async () => {
  vi.stubEnv("PGSSLMODE", "require");
  expect(await ask(urlWith(`host=${folder}&port=${new URL(cluster.url).port}`))).toMatchObject({ ssl: false });
});

test("a pooler without TLS is used unencrypted, unless the URL asks for TLS", async () => {
  const { port } = pooler;
  expect(await ask(urlWith("keepalives=1", { port }), "select 1 as one")).toEqual({ one: 1 });
  for (const query of ["sslmode=require", "sslcert=authority.crt"])
    await expect(ask(urlWith(query, { port }))).rejects.toMatchObject({ code: "SSL_NOT_SUPPORTED" });
});

test("the connections of a migration and of the server's ping are encrypted too", async () => {
  await ask(cluster.url, "create database encrypted");
  const url = urlWith("", { pathname: "encrypted" });
  await expect(pingPostgres(`${url}?sslmode=disable`)).rejects.toThrow("pg_hba.conf rejects");

  await pingPostgres(url);
  const db = openDatabase(url, 1);
  expect(await runMigrations(db).finally(() => db.$client.end())).toBeGreaterThan(0);
});
