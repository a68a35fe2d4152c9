// Fills a library with items as long and as varied as saved articles, far faster than the pipeline could.
import { sql } from "drizzle-orm";
import postgres from "postgres";
import { listTables } from "../../app/server/backup/tables.js";
import { derive } from "../../db/content/labels.js";
import { foldTallies } from "../../db/content/reports/tallies.js";
import { indexText } from "../../db/content/search-vector.js";
import { database } from "../../trigger/index.js";

const TEXTS = 1000;
const BATCH = 5000;
/** One item in so many has failed. */
const FAILED_EVERY = 20;
export const NEEDLES = 50;
export const FOLDER_SIZE = 1000;

const COMMONEST =
  "the of and to a in that is was for it with as on be at by this had not are but from or have an they which one you were all their there when more people will time about other into than them these some could first".split(
    " ",
  );
const SYLLABLES = [..."bcdfghklmnprstvw"].flatMap((first) =>
  ["a", "e", "i", "o", "u", "ar", "en"].map((rest) => first + rest),
);
const ENDINGS = ["", "", "", "s", "ed", "ing"];
/** Words that stand in a known share of the texts, on both sides of where a search stops asking the index. */
export const SHARES = { harbour: 0.2, lantern: 0.08, compass: 0.03 };

let state = 1;
function random() {
  state = (state * 48_271) % 2_147_483_647;
  return state / 2_147_483_647;
}

/** By Zipf's law, out of 50,000. */
function word() {
  const rank = Math.floor(50_000 ** random()) - 1;
  if (rank < COMMONEST.length) return COMMONEST[rank];
  let made = "";
  for (let rest = rank * 37; rest > 0; rest = Math.floor(rest / SYLLABLES.length))
    made += SYLLABLES[rest % SYLLABLES.length];
  return made + ENDINGS[rank % ENDINGS.length];
}

/** A text comes back to its own words, so that it has about as many different ones as a real article. */
function words(count: number) {
  const written = [];
  while (written.length < count)
    written.push((random() < 0.45 && written[Math.floor(random() * written.length)]) || word());
  return written.join(" ");
}

function article(n: number) {
  const marks = Object.entries(SHARES).flatMap(([mark, share]) => (random() < share ? mark : []));
  // Most are short, because the time that it takes to grow a library goes by the number of its words.
  const text = [words(50), ...marks, words(50 + Math.floor(1200 * random() ** 6))].join(" ");
  const tags = [`topic${n % 10}`, word()];
  const facts = { kind: "article", language: "en", title: words(7), description: words(20), summary: words(40), tags };
  return { n, text, facts, ...derive({ facts }), ...indexText(text, "en") };
}

export async function writeTexts() {
  await database().execute(sql`create table public.texts (
    n int primary key, text text, facts jsonb, tags jsonb, "labelTerms" tsvector, "textTerms" tsvector, "textWords" text)`);
  for (let n = 0; n < TEXTS; n += 100) {
    const articles = JSON.stringify(Array.from({ length: 100 }, (_, more) => article(n + more)));
    await database().execute(
      sql`insert into public.texts select * from json_populate_recordset(null::public.texts, ${articles}::text::json)`,
    );
  }
}

const fresh = (column: string) => `md5(${column}::text || copy)::uuid`;
const earlier = (column: string) => `${column} - copy * interval '1 minute'`;
const ifPublished = (value: string) => `case when number is not null then ${value} end`;
const ID = "md5(copy::text)";
/** A tenth of the items are Ada's and a hundredth Bo's. Cy has 30, however large the library. */
const OWNER = `case when copy <= 30 then 'cy' when copy % 101 = 0 then 'bo' when copy % 11 = 0 then 'ada' else 'default' end`;
const HOST = `'site' || copy % 97 || '.example'`;
/** Each thousand items came from one folder, a third are archived, and the needles are pinned. */
const OWN_TAG_NAMES = `array_remove(array[
  'folder' || (copy - 1) / ${FOLDER_SIZE},
  case when copy % 3 = 0 then 'archive' end,
  case when copy <= ${NEEDLES} then 'pinned' end], null)`;
const OWN_TAGS = `to_jsonb(${OWN_TAG_NAMES})`;
/** Beside the text's two, each item has an automatic tag that no other has. */
const TAGS = `${OWN_TAGS} || texts.tags || to_jsonb('once' || copy)`;
const OWN_WORDS = `array_to_tsvector(${OWN_TAG_NAMES} || ('once' || copy)
  || case when copy <= ${NEEDLES} then array['needle', '~en~needl'] else array['hay'] end)`;

const CHANGES = {
  items: { id: ID, seq: "-copy", owner: OWNER, host: HOST, created_at: earlier("created_at") },
  readings: { id: fresh("id"), item_id: ID, facts: ifPublished("texts.facts"), text: ifPublished("texts.text") },
  contents: {
    ...{ item_id: ID, source_key: ID, owner: OWNER, facts: "texts.facts", tags: TAGS, own_tags: OWN_TAGS },
    ...{ label_terms: `"labelTerms" || ${OWN_WORDS}`, text_terms: '"textTerms"', text_words: '"textWords"' },
    own_date: "case when copy % 2 = 0 then date '2024-12-31' - copy / 10 end",
  },
  taggings: { item_id: ID, owner: OWNER, name: "tag", key: "tag", is_own: `${OWN_TAGS} ? tag` },
  steps: { item_id: ID, id: fresh("id"), host: HOST, closed_at: earlier("closed_at") },
  events: { item_id: ID, id: fresh("id"), step_id: fresh("step_id"), at: earlier("at") },
};

/** Copies a completed and a failed item with their steps and events, giving each copy a text and a word of its own. */
export async function grow({ completed, failed }, from: number, to: number) {
  // Intake's own connections give up on a database that is as busy as this makes it.
  const patient = postgres({ ...database().$client.options, max: 1, connect_timeout: 600, query_timeout: 0 });
  const execute = (statement: string) => patient.unsafe(statement);
  const tables = await listTables(database());
  // Building an index once takes a fraction of the time that keeping it up would.
  const indexes = await execute(
    "select indexname, indexdef from pg_indexes where schemaname = 'intake' and indexdef like '%USING gin%'",
  );
  for (const { indexname } of indexes) await execute(`drop index intake.${indexname}`);
  const originalIn = (table: string, id = "item_id") => `
    (select * from intake.${table} where ${id} in ('${failed}', '${completed}') offset 0) original
    where original.${id} = case when copy % ${FAILED_EVERY} = 0 then '${failed}' else '${completed}' end`;
  const sources = {
    ...{ items: originalIn("items", "id"), readings: originalIn("readings"), contents: originalIn("contents") },
    ...{ steps: originalIn("steps"), events: originalIn("events") },
    taggings: `lateral (select distinct jsonb_array_elements_text(${TAGS}) as tag) original`,
  };
  for (let n = from; n < to; n += BATCH) {
    for (const [table, changes] of Object.entries(CHANGES)) {
      const columns = tables.find(({ name }) => name === table).columns.map(({ name }) => name);
      await execute(`insert into intake.${table} (${columns.map((name) => `"${name}"`)}) overriding system value
        select ${columns.map((name) => changes[name] ?? `original."${name}"`)}
        from generate_series(${n + 1}, ${n + BATCH}) copy join public.texts on texts.n = copy % ${TEXTS}, ${sources[table]}`);
    }
  }
  for (const { indexdef } of indexes) await execute(`set local maintenance_work_mem = '256MB'; ${indexdef}`);
  await foldTallies(database());
  for (const { name } of tables) await execute(`vacuum analyze intake.${name}`);
  await patient.end();
}
