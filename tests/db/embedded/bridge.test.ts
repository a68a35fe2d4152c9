import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createConnection } from "node:net";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { socketIn } from "../../../db/embedded/socket.js";
import { type EmbeddedDatabase, startEmbeddedDatabase } from "../../../db/embedded/start.js";
import { MessageReader, message, startupPacket } from "../../../db/embedded/wire.js";
import { connect, runScript } from "./fixtures.js";

let database: EmbeddedDatabase;
let sql: ReturnType<typeof connect>;
const problems = [];

beforeAll(async () => {
  database = await startEmbeddedDatabase({ onProblem: (problem) => problems.push(problem) });
});
afterAll(() => database.stop());
beforeEach(async () => {
  sql = connect(database.url);
  await sql`drop table if exists notes; create table notes (id int primary key, body text)`.simple();
  return () => expect(problems).toEqual([]);
});

const ids = async () => (await sql`select id from notes order by id`).map((row) => row.id);

/** A client that can stop anywhere in the protocol. `replies()` has a letter for each message since the greeting. */
async function rawClient() {
  const socket = createConnection(socketIn(new URL(database.url).searchParams.get("host")));
  onTestFinished(() => void socket.destroy());
  const reader = new MessageReader();
  let types = "";
  socket.on("data", (chunk) => {
    reader.push(chunk);
    for (let reply = reader.next(true); reply; reply = reader.next(true)) types += String.fromCharCode(reply[0]);
  });
  socket.write(startupPacket());
  await expect.poll(() => types).toMatch(/Z$/);
  types = "";
  return { socket, replies: () => types };
}
const execute = (text) =>
  Buffer.concat([message("P", `\0${text}\0\0\0`), message("B", Buffer.alloc(8)), message("E", Buffer.alloc(5))]);

test("several processes each get their own rows, and no update is lost", async () => {
  await sql`insert into notes values (0, '0')`;
  const clients = ["a", "b", "c", "d"].map((name) =>
    runScript(
      `import postgres from "postgres";
       const [url, name] = process.argv.slice(1);
       const sql = postgres(url, { prepare: false, max: 3 });
       const answers = await Promise.all(Array.from({ length: 150 }, async (_, i) => {
         if (i % 3 === 0) return (await sql\`select \${name + i}::text as echo\`)[0].echo === name + i;
         if (i % 3 === 1) return sql\`select \${name + i}::text::int\`.catch((error) => error.message.includes(name + i));
         return sql.begin(async (tx) => {
           const [{ body }] = await tx\`select body from notes where id = 0\`;
           return (await tx\`update notes set body = \${String(Number(body) + 1)} where id = 0\`).count === 1;
         });
       }));
       console.log(answers.filter((answer) => answer === true).length);
       await sql.end();`,
      database.url,
      name,
    ),
  );
  await Promise.all(clients.map((client) => client.closed));
  expect(clients.flatMap((client) => client.lines)).toEqual(["150", "150", "150", "150"]);
  expect(await sql`select body from notes`).toEqual([{ body: "200" }]);
});

test("connections take turns, however much one has pipelined", async () => {
  const [holder, greedy, modest] = [await rawClient(), await rawClient(), await rawClient()];
  await sql`create temporary sequence turn`;
  holder.socket.write(message("Q", "begin\0"));
  await expect.poll(holder.replies).toBe("CZ");
  const insert = (name) => message("Q", `insert into notes values (nextval('turn'), '${name}')\0`);
  greedy.socket.write(Buffer.concat(Array(50).fill(insert("greedy"))));
  modest.socket.write(insert("modest"));
  // By the time a later connection is greeted, the bridge has read both.
  await rawClient();
  holder.socket.write(message("Q", "commit\0"));
  await expect.poll(ids).toHaveLength(51);
  expect((await sql`select id from notes where body = 'modest'`)[0].id).toBeLessThanOrEqual(2);
});

test("an error in mid-pipeline fails only its own statement", async () => {
  const one = connect(database.url, { max: 1 });
  const results = await Promise.allSettled([
    one`insert into notes values (${1}, ${"one"})`,
    one`insert into notes values (1, 'again')`,
    one`selec ${"nonsense"}`,
    one`select ${"x"}::text::int`,
    one`insert into notes values (${2}, ${"two"})`,
  ]);
  expect(results.map((result) => result.reason?.code)).toEqual([undefined, "23505", "42601", "22P02", undefined]);
  expect(await ids()).toEqual([1, 2]);
});

test("after an error, messages are skipped until Sync even if they come later", async () => {
  const { socket, replies } = await rawClient();
  socket.write(execute("selec"));
  await expect.poll(replies).toBe("E");
  socket.write(Buffer.concat([execute("insert into notes values (1)"), message("S")]));
  expect(await ids()).toEqual([]);
  await expect.poll(replies).toBe("EZ");
});

test("large parameters and results arrive whole", async () => {
  const bytes = randomBytes(1024 * 1024);
  const text = "é€😀".repeat(1_000_000);
  const [row] = await sql`select ${bytes}::bytea as bytes, ${text}::text as text`;
  expect(row.bytes.equals(bytes)).toBe(true);
  expect(row.text === text).toBe(true);
});

test.each([
  ["inside BEGIN", message("Q", "begin; insert into notes values (1)\0"), "CCZ"],
  ["between Execute and Sync", execute("insert into notes values (1)"), "12C"],
  ["after an error", Buffer.concat([execute("begin"), execute("selec")]), "12CE"],
])("a client that dies %s is rolled back", async (_, messages, expected) => {
  const { socket, replies } = await rawClient();
  socket.write(messages);
  await expect.poll(replies).toBe(expected);
  socket.destroy();
  expect(await ids()).toEqual([]);
});

test("a client frozen in mid-transaction loses the session, and cannot commit when it wakes", async () => {
  const frozen = await connect(database.url).reserve();
  await frozen`begin`;
  await frozen`select set_config('idle_in_transaction_session_timeout', '1s', true)`;
  await frozen`insert into notes values (1)`;
  await sql`insert into notes values (2)`;
  await expect(frozen`commit`).rejects.toThrow();
  expect(await ids()).toEqual([2]);
});

test("query_timeout withdraws a statement that is waiting for the session", async () => {
  const impatient = connect(database.url, { query_timeout: 0.5, max: 1 });
  await impatient`select 1`;
  await sql.begin(async () => {
    await expect(impatient`insert into notes values (1)`).rejects.toMatchObject({ code: "QUERY_TIMEOUT" });
  });
  await impatient`insert into notes values (2)`;
  expect(await ids()).toEqual([2]);
});

test("each connection has its own prepared statements, which go when it does", async () => {
  const pool = connect(database.url, { prepare: true, max: 3 });
  const doubled = await Promise.all(
    [1, 2, 3, 4, 5, 6].map((n) => pool.begin((tx) => tx`select 2 * ${n}::int as value`)),
  );
  expect(doubled.map(([{ value }]) => value)).toEqual([2, 4, 6, 8, 10, 12]);

  const onlooker = connect(database.url);
  const prepared = () =>
    onlooker`select from pg_prepared_statements where statement like '%2 * %'`.then(({ length }) => length);
  expect(await prepared()).toBe(3);
  await pool.end();
  await expect.poll(prepared).toBe(0);
});

test("cancelling a statement that has begun harms nobody", async () => {
  const impatient = connect(database.url, { query_timeout: 0.5, cancel_timeout: 60, max: 1 });
  await impatient`select pg_sleep(1)`.catch(() => {});
  expect(await impatient`select 1 as one`).toEqual([{ one: 1 }]);
});

test("the ledger's locks, timeouts, savepoints and triggers work", async () => {
  await sql`
    create function refuse() returns trigger language plpgsql as $$ begin raise 'append only'; end $$;
    create trigger refuse before update on notes for each row execute function refuse()`.simple();
  await sql.begin(async (tx) => {
    await tx`select set_config('lock_timeout', '5s', true), pg_advisory_xact_lock(1)`;
    await tx`insert into notes values (1)`;
    await expect(tx.savepoint((inner) => inner`update notes set id = 2`)).rejects.toThrow("append only");
    expect(await tx`select id from notes for no key update skip locked`).toEqual([{ id: 1 }]);
  });
  expect(await ids()).toEqual([1]);
  expect(await sql`show lock_timeout`).toEqual([{ lock_timeout: "0" }]);
  expect(await sql`select from pg_locks where locktype = 'advisory'`).toHaveLength(0);
});

test("thousands of errors leave the session sound", async () => {
  const codes = await Promise.all(Array.from({ length: 3000 }, () => sql`select 1 / 0`.catch((error) => error.code)));
  expect(new Set(codes)).toEqual(new Set(["22012"]));
});

test("deeply nested input is an error, not a crash", async () => {
  const nested = (open, close, depth) => `${open.repeat(depth)}1${close.repeat(depth)}`;
  await sql`select ${nested("[", "]", 1000)}::text::jsonb`;
  for (const query of [
    sql`select ${nested("[", "]", 20_000)}::text::jsonb`,
    sql`select ${nested('{"a":', "}", 20_000)}::text::jsonb`,
    sql`select ${nested("(", ")", 20_000)}::text::tsquery`,
    sql`select websearch_to_tsquery('simple', ${"a ".repeat(20_000)})`,
  ]) {
    await expect(query).rejects.toMatchObject({ code: "54001" });
  }
});

test("COPY FROM STDIN, which PGlite would not survive, is refused", async () => {
  await expect(sql`copy notes (id) from stdin`.writable()).rejects.toMatchObject({ code: "0A000" });
  expect(await ids()).toEqual([]);
});

test("a client that sends a broken message is dismissed", async () => {
  const { socket, replies } = await rawClient();
  socket.write(Buffer.from("Q\0\0\0\0"));
  await once(socket, "close");
  expect(replies()).toBe("E");
  expect(await ids()).toEqual([]);
});
