import { z } from "zod";
import { readCards, readWholeCard } from "../../db/content/cards.js";
import type { Filter } from "../../db/content/filter.js";
import { type Found, findMatches, findNewest, readPassages } from "../../db/content/find.js";
import { activitiesOf, readActivities } from "../../db/content/reports/activity.js";
import { parseQuery } from "../../db/content/search-query.js";
import { snippetOf } from "../../db/content/snippet.js";
import { readStepsOfItem } from "../../db/ledger/reads/item.js";
import { inSnapshot, type Transaction } from "../../trigger/index.js";
import { Refusal } from "../refusal.js";
import type { CardView, ItemView } from "./schemas.js";
import { cardView, stepView } from "./views.js";

async function readCardViews(snapshot: Transaction, ids: string[]): Promise<CardView[]> {
  const [cards, activities] = await Promise.all([readCards(snapshot, ids), readActivities(snapshot, ids)]);
  return cards.map((card) => cardView(card, activities.get(card.id)));
}

/** The whole item from one snapshot, so that its status and its steps agree. */
export function readItem(id: string): Promise<ItemView | undefined> {
  return inSnapshot(async (snapshot) => {
    const [whole, steps] = await Promise.all([readWholeCard(snapshot, id), readStepsOfItem(snapshot, id)]);
    if (!whole) return undefined;
    const { text, hasLayout, concurrencyKey, firstStep, ...card } = whole;
    return {
      ...cardView(card, (await activitiesOf(snapshot, steps)).get(id)),
      text,
      hasLayout,
      concurrencyKey,
      firstStep: { task: firstStep.task, input: firstStep.input },
      steps: steps.map(stepView),
    };
  });
}

export type Listing = Filter & { q?: string; limit: number; cursor?: string };
export type Page = { items: CardView[]; nextCursor: string | null };

/** The years 1 to 9999, which JavaScript and Postgres write alike. */
const age = z.tuple([z.int().min(-62_135_596_800_000).max(253_402_300_799_999), z.int()]);
const offset = z.tuple([z.int32().nonnegative()]).transform(([count]) => count);

function readCursor<Place>(schema: z.ZodType<Place>, cursor: string | undefined): Place | undefined {
  if (!cursor) return undefined;
  const { data } = schema.safeParse(cursor.split("_").map((part) => (part ? Number(part) : Number.NaN)));
  if (data !== undefined) return data;
  throw new Refusal(400, "bad_cursor", "The cursor is not one that this listing gave. Pass nextCursor back unchanged.");
}

const cursorOf = ({ next }: Found<number | number[]>) => (next === null ? null : [next].flat().join("_"));

/** A page of cards: by rank if there is a query, or else the newest first. */
export async function listItems({ q = "", limit, cursor, ...filter }: Listing): Promise<Page> {
  if (!q.trim()) {
    const after = readCursor(age, cursor);
    return inSnapshot(async (snapshot) => {
      const found = await findNewest(snapshot, filter, limit, after);
      return { items: await readCardViews(snapshot, found.ids), nextCursor: cursorOf(found) };
    });
  }

  const query = parseQuery(q);
  const skipped = readCursor(offset, cursor);
  const { found, cards, passages } = await inSnapshot(async (snapshot) => {
    const found = await findMatches(snapshot, query, filter, limit, skipped);
    const passages = await readPassages(snapshot, found.ids, query[0]?.term ?? "");
    return { found, passages, cards: await readCardViews(snapshot, found.ids) };
  });
  const items = cards.map((card) => ({ ...card, snippet: snippetOf(passages.get(card.id) ?? "", query) }));
  return { items, nextCursor: cursorOf(found) };
}
