// What is made of a URL that was written for another client. tests/system/tls.test.ts tries them on a real server.
import { expect, test } from "vitest";
import { readUrl } from "../../db/connection/url.js";

const ADDRESS = "postgres://u:p@a:1,b:2/db";
const read = (query: string, env = {}) => readUrl(`${ADDRESS}?${query}`, env);

test.each([
  ["Prisma", "pgbouncer=true&schema=public&connection_limit=1&pool_timeout=0&socket_timeout=5&statement_cache_size=0"],
  ["Prisma's pool", "max_connection_lifetime=1&max_idle_connection_lifetime=1"],
  ["node-postgres", "uselibpqcompat=true&binary=false&client_encoding=LATIN1&fallback_application_name=app"],
  ["libpq's sockets", "keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3&tcp_user_timeout=9"],
  ["libpq's protocol", "load_balance_hosts=random&max_protocol_version=3.2&sslcompression=0&sslsni=1&sslcrldir="],
  ["libpq's Kerberos", "gssencmode=disable&krbsrvname=postgres&gsslib=gssapi&gssdelegation=0"],
  ["Supabase", "supa=base-pooler.x&workaround=supabase-pooler.vercel&pool_mode=transaction"],
])("the options of %s are not sent to the server", (_, query) => {
  expect(read(query)).toEqual({ url: ADDRESS, ssl: "prefer" });
});

test.each([
  "options=-c+search_path%3Dapp",
  "statement_timeout=5000&search_path=app",
  "channel_binding=require&require_auth=scram-sha-256&sslnegotiation=direct&target_session_attrs=read-write",
])("%s is left to the driver and the server", (query) => {
  expect(read(`schema=public&${query}`).url).toBe(`${ADDRESS}?${query}`);
});

test.each([
  "gssencmode=require",
  "requirepeer=postgres",
  "sslcrldir=/etc/crl",
  "sslcertmode=require",
  "sslsni=0",
  "service=production",
  "hostaddr=127.0.0.1",
  "scram_client_key=c2VjcmV0cw==",
  "ssl_of_the_future=on",
])("%s cannot be honoured, and is refused by its name alone", (query) => {
  const [name, value] = query.split("=");
  expect(() => read(query)).toThrow(`option "${name}"`);
  expect(() => read(query)).not.toThrow(`=${value}`);
});

const UNCHECKED = { rejectUnauthorized: false };
const CHECKED = { rejectUnauthorized: true };

test.each([
  ["", {}, "prefer"],
  ["sslmode=allow", {}, "prefer"],
  ["sslmode=disable", { PGSSLMODE: "require" }, false],
  ["ssl=0", {}, false],
  ["", { PGSSLMODE: "disable" }, false],
  ["", { PGSSLMODE: "verify-full" }, CHECKED],
  ["sslmode=require&uselibpqcompat=true", {}, UNCHECKED],
  ["sslmode=no-verify", {}, UNCHECKED],
  ["requiressl=1", { PGSSLMODE: "disable" }, UNCHECKED],
  ["ssl=true", {}, CHECKED],
  ["sslmode=verify-ca", {}, CHECKED],
  ["sslrootcert=system", {}, CHECKED],
  ["sslnegotiation=direct", {}, CHECKED],
  ["sslmode=require&sslaccept=strict", {}, CHECKED],
  ["sslmode=require&sslaccept=misspelt", {}, CHECKED],
  ["sslmode=verify-full&sslaccept=accept_invalid_certs", {}, CHECKED],
  ["sslmode=disable&sslmode=verify-full", {}, CHECKED],
])("%j with the variables %j gives the driver %j", (query, env, ssl) => {
  expect(read(query, env).ssl).toEqual(
    typeof ssl === "object" ? { ...ssl, ecdhCurve: expect.stringMatching(/^prime256v1:/) } : ssl,
  );
});

test("a misspelt sslmode is refused", () => {
  expect(() => read("sslmode=verify_full")).toThrow(/"verify_full".*verify-full/);
});

test.each([
  ["postgres:///db?host=/run/postgresql", {}],
  ["postgres://u:p@%2Frun%2Fpostgresql/db", {}],
  ["postgres:///db", { PGHOST: "/run/postgresql" }],
])("PGSSLMODE does not apply to the Unix socket of %s", (url, env) => {
  expect(readUrl(url, { ...env, PGSSLMODE: "require" }).ssl).toBe(false);
});

test.each([
  ["connect_timeout=15", 15],
  ["connect_timeout=0", undefined],
])("%s sets the time to connect to %s", (query, seconds) => {
  expect(read(query).connectTimeout).toBe(seconds);
});
