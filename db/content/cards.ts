// A card is an item as a list shows it: its status with its labels and facts, and without its text.
import { eq, inArray, type SQL, sql } from "drizzle-orm";
import { builtOnce, type Database, type Queryable } from "../connection/connect.js";
import { items } from "../ledger/schema/items.js";
import { isOutstandingFailure, steps } from "../ledger/schema/steps.js";
import { type StepJson, stepFromJson } from "../ledger/step.js";
import type { Facts } from "./facts.js";
import { isCurrentReading, isWaitingUpload, shownId, shownOriginal } from "./readings.js";
import { contents, readings, trash } from "./schema/contents.js";
import { files } from "./schema/files.js";

const ownCover = sql<string | null>`(
  select file.id from ${files} file where file.item_id = ${items.id} and file.role = 'own_cover')`;

/** A version that has no cover, as when its page's picture has gone, shows that of the version before it. */
const foundCover = sql<string | null>`(
  select file.id from ${readings} join ${files} file on file.reading_id = readings.id and file.role = 'cover'
  where readings.item_id = contents.item_id and (readings.number <= contents.version or readings.id = ${shownId})
  order by readings.number desc limit 1)`;

const { id, seq, owner, status, failureReason, failureMessage, host, info, createdAt, statusChangedAt } = items;
const { url, fileName, forcedKind, kind, ownTitle, ownTags, tags, note } = contents;

const columns = {
  ...{ id, seq, owner, status, failureReason, failureMessage, host, info, createdAt, statusChangedAt },
  ...{ url, fileName, forcedKind, kind, ownTitle, ownTags, tags, note },
  date: contents.ownDate,
  givenTitle: items.title,
  firstTask: sql<string>`${items.firstStep} ->> 'task'`,
  /** Until something is published, what has been found so far. */
  facts: sql<Facts | null>`coalesce(${contents.facts}, (
    select draft -> 'facts' from ${readings} where readings.item_id = contents.item_id and draft is not null limit 1))`,
  // Without the offset, Postgres reads every failure of the library to answer for one page.
  dismissed: sql<boolean>`${status} = 'failed' and exists (
    select from ${steps} where steps.item_id = ${items.id} and role = 'foreground' and dismissed and ${isOutstandingFailure} offset 0)`,
  /** An item that is still to be read has the number that its first version will get. */
  version: sql<number | null>`case when ${contents.itemId} is not null then coalesce(${contents.version}, 1) end`,
  ownCoverId: ownCover,
  foundCoverId: foundCover,
  originalId: shownOriginal,
  hasRefused: sql<boolean>`exists (
    select from ${readings} where readings.item_id = contents.item_id and verdict = 'refused' offset 0)`,
  trashedUntil: sql<Date | null>`(select expires_at from ${trash} trash where trash.item_id = ${items.id})`.mapWith(
    trash.expiresAt,
  ),
};

const ownContent = eq(contents.itemId, items.id);

export type Card = Awaited<ReturnType<typeof selectCards>>[number];

/** An application's own items have no content, and get a card all the same. */
export function selectCards(db: Queryable, where: SQL | undefined) {
  return db.select(columns).from(items).leftJoin(contents, ownContent).where(where);
}

/** In the order of `ids`. */
export async function readCards(db: Queryable, ids: string[]): Promise<Card[]> {
  if (ids.length === 0) return [];
  const cards = new Map((await selectCards(db, inArray(items.id, ids))).map((card) => [card.id, card]));
  return ids.flatMap((id) => cards.get(id) ?? []);
}

/** The id of the cover that the item's card shows. */
export async function findCoverId(db: Queryable, itemId: string): Promise<string | undefined> {
  const [card] = await readCards(db, [itemId]);
  return card?.ownCoverId ?? card?.foundCoverId ?? undefined;
}

/** A card with the text, the steps, and what else a list leaves out. It is one statement, so they all agree. */
export async function readWholeCard(db: Database, itemId: string) {
  const [card] = await wholeCardQuery(db, itemId);
  return card;
}

const wholeCardQuery = builtOnce((db, itemId) =>
  db
    .select({
      ...columns,
      text: readings.text,
      hasLayout: sql<boolean>`${readings.layout} -> 'html' is not null`,
      originalType: sql<string | null>`(select media_type from ${files} where files.id = ${shownOriginal})`,
      waitingFile: sql<{ name: string | null; mediaType: string } | null>`(
        select json_build_object('name', name, 'mediaType', media_type)
        from ${readings} join ${files} on reading_id = readings.id and role = 'original'
        where readings.item_id = contents.item_id and ${isWaitingUpload} limit 1)`,
      concurrencyKey: items.concurrencyKey,
      firstStep: items.firstStep,
      steps:
        sql`to_json(array(select step from ${steps} step where step.item_id = ${items.id} order by step.seq))`.mapWith(
          (rows: StepJson[]) => rows.map(stepFromJson),
        ),
    })
    .from(items)
    .leftJoin(contents, ownContent)
    .leftJoin(readings, isCurrentReading)
    .where(eq(items.id, itemId)),
);
