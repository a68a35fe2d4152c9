import { readCards, readWholeCard } from "../../../db/content/cards.js";
import type { Filter } from "../../../db/content/filter.js";
import { findByDate, findNewest } from "../../../db/content/find.js";
import { readLaterPassages, readOpenings } from "../../../db/content/passages.js";
import { activitiesOf, readActivities } from "../../../db/content/reports/activity.js";
import { findMatches, type Search } from "../../../db/content/search.js";
import { scopeOf } from "../../../db/content/search-conditions.js";
import { findCorrections } from "../../../db/content/search-near.js";
import { planSearch } from "../../../db/content/search-plan.js";
import { parseQuery, respell } from "../../../db/content/search-query.js";
import { snippetOf } from "../../../db/content/snippet.js";
import { database, inSnapshot, type Transaction } from "../../../trigger/index.js";
import type { CardView, ItemView, Sort } from "../../contract/items.js";
import { AGE, cursorOf, DATED_PLACE, numbersOf, PLACE, readCursor } from "./cursors.js";
import { turnsOf } from "./search-turns.js";
import { cardView, stepView } from "./views.js";

async function readCardViews(snapshot: Transaction, ids: string[]): Promise<CardView[]> {
  const [cards, activities] = await Promise.all([readCards(snapshot, ids), readActivities(snapshot, ids)]);
  return cards.map((card) => cardView(card, activities.get(card.id)));
}

export async function readItem(id: string): Promise<ItemView | undefined> {
  const whole = await readWholeCard(database(), id);
  if (!whole) return undefined;
  const { text, hasLayout, originalType, waitingFile, concurrencyKey, firstStep, steps, ...card } = whole;
  const activity = (await activitiesOf(database(), steps)).get(id);
  return {
    ...cardView(card, activity),
    text,
    hasLayout,
    originalType,
    waitingFile: activity ? null : waitingFile,
    concurrencyKey,
    firstStep: { task: firstStep.task, input: firstStep.input },
    steps: steps.map(stepView),
  };
}

export type Listing = Filter & { q?: string; sort?: Sort; limit: number; cursor?: string };
/** With a `nearQuery`, nothing matched the query, and these items match that one. */
export type Page = { items: CardView[]; nextCursor: string | null; nearQuery: string | null };

/** A page of cards: by rank if the query has words, or else the newest first. `signal` abandons a search. */
export async function listItems(
  { q = "", sort, limit, cursor, ...filter }: Listing,
  signal?: AbortSignal,
): Promise<Page> {
  const { words, unwanted, operators } = parseQuery(q);
  const scope = scopeOf(database(), filter, operators);
  if (words.length > 0 || unwanted.length > 0) return searchItems(q, { scope, inTurn: turnsOf(signal) }, limit, cursor);
  if (q.trim() && operators.length === 0) return { items: [], nextCursor: null, nearQuery: null };

  const byDate = (sort || filter.date) && { owner: filter.owner, isAscending: sort === "date-ascending" };
  return inSnapshot(async (snapshot) => {
    const { ids, next } = byDate
      ? await findByDate(snapshot, byDate, scope, limit, readCursor(DATED_PLACE, cursor).place)
      : await findNewest(snapshot, scope, limit, readCursor(AGE, cursor).place);
    return { items: await readCardViews(snapshot, ids), nextCursor: cursorOf(next), nearQuery: null };
  });
}

async function searchItems(
  q: string,
  within: Pick<Search, "scope" | "inTurn">,
  limit: number,
  cursor?: string,
): Promise<Page> {
  let { place, nearQuery } = readCursor(PLACE, cursor);
  async function find(typed: string) {
    const query = parseQuery(typed);
    const search = { ...within, query, plan: await within.inTurn((db) => planSearch(db, query.words, within.scope)) };
    return { search, ...(await findMatches(search, limit, place)) };
  }

  let found = await find(nearQuery || q);
  if (found.ids.length === 0 && !place) {
    const corrected = respell(q, await findCorrections(found.search));
    if (corrected) [nearQuery, found] = [corrected, await find(corrected)];
  }
  const items = await readHits(found.search, found.ids);
  return {
    items,
    nextCursor: cursorOf(found.next && numbersOf(found.next), nearQuery),
    nearQuery: (items.length > 0 && nearQuery) || null,
  };
}

/** Looking through a whole book takes a while, so one turn has only a few. */
const LONG_TEXTS_A_TURN = 5;

/** The items' cards, each with its snippet. */
async function readHits({ query, inTurn }: Search, ids: string[]): Promise<CardView[]> {
  if (ids.length === 0) return [];
  const [cards, openings] = await inTurn(() =>
    inSnapshot((snapshot) => Promise.all([readCardViews(snapshot, ids), readOpenings(snapshot, ids)])),
  );
  if (query.words.length === 0) return cards;
  for (const card of cards) card.snippet = snippetOf(openings.get(card.id)?.opening ?? "", query, card.language);

  const long = cards.filter(({ id, snippet }) => !snippet && openings.get(id)?.hasMore);
  while (long.length > 0) {
    const some = long.splice(0, LONG_TEXTS_A_TURN);
    const passages = await inTurn((db) => readLaterPassages(db, some, query));
    for (const card of some) card.snippet = snippetOf(passages.get(card.id) ?? "", query, card.language);
  }
  return cards;
}
