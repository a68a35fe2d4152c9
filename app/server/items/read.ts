import { readCards, readWholeCard } from "../../../db/content/cards.js";
import type { Filter } from "../../../db/content/filter.js";
import { findByDate, findNewest } from "../../../db/content/find.js";
import { readSnippets } from "../../../db/content/passages.js";
import { activitiesOf, readActivities } from "../../../db/content/reports/activity.js";
import { scopeOf, tagsOfScope } from "../../../db/content/search-conditions.js";
import { parseQuery } from "../../../db/content/search-query.js";
import { database, inSnapshot, type Transaction } from "../../../trigger/index.js";
import type { CardView, ItemView, Sort } from "../../contract/items.js";
import { AGE, cursorOf, DATED_PLACE, numbersOf, PLACE, readCursor } from "./cursors.js";
import { type Asked, findExactly, findNearest, isBetterInTrash, leavesOutTrash } from "./search.js";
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
export type Page = {
  items: CardView[];
  nextCursor: string | null;
  /** Nothing matched the query, and these items match this one. */
  nearQuery: string | null;
  /** The words of the query that `nearQuery` lacks. */
  leftOut: string[];
  /** Nothing here matched the query, but something in the trash does. */
  matchesTrash: boolean;
};

const EMPTY: Page = { items: [], nextCursor: null, nearQuery: null, leftOut: [], matchesTrash: false };

/**
 * A page of cards. Unless they are sorted by date, they come by rank if the query has words, by date if they are
 * filtered by it, and otherwise the newest first. `signal` abandons a search.
 */
export async function listItems(
  { q = "", sort, limit, cursor, ...filter }: Listing,
  signal?: AbortSignal,
): Promise<Page> {
  const { words, unwanted, operators } = parseQuery(q);
  const byDate = { owner: filter.owner, isAscending: sort === "date-ascending" };
  if (words.length > 0 || unwanted.length > 0)
    return searchItems(q, { filter, limit, inTurn: turnsOf(signal), byDate: sort && byDate }, cursor);
  if (q.trim() && operators.length === 0) return EMPTY;

  const scope = scopeOf(database(), filter, operators);
  return inSnapshot(async (snapshot) => {
    const { ids, next } =
      sort || filter.date
        ? await findByDate(snapshot, byDate, scope, limit, readCursor(DATED_PLACE, cursor).place)
        : await findNewest(snapshot, scope, limit, {
            after: readCursor(AGE, cursor).place,
            tags: tagsOfScope(filter, operators),
          });
    const matchesTrash =
      ids.length === 0 &&
      !cursor &&
      operators.length > 0 &&
      leavesOutTrash(filter) &&
      (await findNewest(snapshot, scopeOf(snapshot, { ...filter, trash: true }, operators), 1)).ids.length > 0;
    return { ...EMPTY, items: await readCardViews(snapshot, ids), nextCursor: cursorOf(next), matchesTrash };
  });
}

async function searchItems(q: string, asked: Asked, cursor: string | undefined): Promise<Page> {
  const { place, guess: earlier } = readCursor(PLACE, cursor);
  const answer = place ? await findExactly(earlier?.nearQuery ?? q, asked, place) : await findNearest(q, asked);
  const { search, ids, next, guess = earlier } = answer;
  const cards = ids.length > 0 ? await asked.inTurn(() => inSnapshot((snapshot) => readCardViews(snapshot, ids))) : [];
  const snippets = await readSnippets(search, ids);
  return {
    ...EMPTY,
    ...guess,
    items: cards.map((card) => ({ ...card, snippet: snippets.get(card.id) ?? null })),
    nextCursor: cursorOf(next && numbersOf(next), guess),
    matchesTrash: !place && (await isBetterInTrash(q, asked, answer)),
  };
}
