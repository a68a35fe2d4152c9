import { randomUUID } from "node:crypto";
import { afterAll, beforeAll } from "vitest";
import { firstStepOfLink } from "../../../../app/server/items/first-step.js";
import { listItems } from "../../../../app/server/items/read.js";
import { hitsIn, rangesOf, soughtBy } from "../../../../db/content/hits.js";
import { readings } from "../../../../db/content/schema/contents.js";
import { parseQuery } from "../../../../db/content/search-query.js";
import { addContents } from "../../../../db/content/sources.js";
import { preparePublishing, readDraft } from "../../../../db/content/versions.js";
import { connect, database, disconnect, migrate, startItems } from "../../../../trigger/index.js";
import { createTestDatabase } from "../../../support/database.js";

/** Gives the test file a database of its own. */
export async function useLibrary() {
  const { url, drop } = await createTestDatabase();
  beforeAll(() => {
    connect({ databaseUrl: url, engine: null, poolSize: 4 });
    return migrate();
  });
  afterAll(() => disconnect().then(drop));
}

/** Adds items, the oldest first, and publishes those that have a text. */
export async function add(...contents) {
  const rows = contents.map((content) => ({ itemId: randomUUID(), sourceKey: randomUUID(), ownTags: [], ...content }));
  const step = firstStepOfLink("https://a.example/");
  await startItems(
    rows.map(({ itemId, host, owner = "default", createdAt }) => ({ id: itemId, step, host, owner, createdAt })),
    {
      write: (tx) =>
        addContents(
          tx,
          rows.map(({ text, ...row }) => row),
        ),
    },
  );
  for (const { itemId, text, language } of rows) {
    if (!text) continue;
    const draft = { facts: { language, tags: [] }, text };
    await database().insert(readings).values({ id: randomUUID(), itemId, draft });
    const publish = preparePublishing(await readDraft(database(), itemId), draft);
    await database().transaction(publish);
  }
  return rows.map(({ itemId }) => itemId);
}

export const pageOf = (q, rest = {}) => listItems({ q, limit: 50, ...rest });
export const search = async (q, rest?) => (await pageOf(q, rest)).items;
/** Of exact matches only. */
export async function idsOf(q, rest?) {
  const { items, nearQuery } = await pageOf(q, rest);
  return nearQuery ? [] : items.map(({ id }) => id);
}
export const matchesIn = (text, q, language?) => rangesOf(hitsIn(text, soughtBy(parseQuery(q), language)));
export const marked = ({ snippet }) => snippet.map(({ text, match }) => (match ? `[${text}]` : text)).join("");

export async function allIdsOf(q, rest = {}) {
  const seen = [];
  for (let cursor: string | null = ""; cursor !== null; ) {
    const page = await listItems({ q, limit: 200, cursor, ...rest });
    seen.push(...page.items.map(({ id }) => id));
    cursor = page.nextCursor;
  }
  return seen;
}
