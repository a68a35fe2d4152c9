import { and, eq, getTableColumns, sql } from "drizzle-orm";
import { type Queryable, runPrepared } from "../connection/connect.js";
import { cleanJson, cleanText } from "../text.js";
import { type Content, contents } from "./schema/contents.js";
import { labelVector } from "./search-vector.js";
import { withTaggings } from "./taggings.js";
import { MAX_TAGS, tagKey, without } from "./tags.js";
import { withReadableLinks } from "./terms.js";

const { textTerms: _terms, textWords: _words, labelTerms: _labelTerms, ...labelColumns } = getTableColumns(contents);

/** Every column but the large ones. */
export { labelColumns };

export type Labels = Pick<Content, keyof typeof labelColumns>;

/** How much of each label is searched, which is all of the longest note. A site may give a description of any length. */
const SEARCHED_LENGTH = 20_000;

/** A title as people paste it, on one line. An empty one is none. */
export function tidyTitle(title: string | null | undefined): string | null {
  return (
    cleanText(title ?? "")
      .replace(/\s+/g, " ")
      .trim() || null
  );
}

/** Tags without blanks, and without repeats in any letter case. The first spelling stands. */
export function tidyTags(tags: string[]): string[] {
  const seen = new Set<string>();
  return tags.flatMap((tag) => tidyTitle(tag) ?? []).filter((tag) => !seen.has(tagKey(tag)) && seen.add(tagKey(tag)));
}

/** The user's own tags, and then as many of the automatic ones as there is room for. */
export function shownTags({ ownTags = [], removedTags = [], tagsAreEdited, facts }: Partial<Labels>): string[] {
  const automatic = tagsAreEdited ? [] : without(facts?.tags ?? [], removedTags);
  return tidyTags([...ownTags, ...automatic]).slice(0, Math.max(MAX_TAGS, ownTags.length));
}

/** The columns that follow from the others. */
export function derive(labels: Partial<Labels>): Pick<Content, "kind" | "tags" | "labelTerms"> {
  const { url, fileName, forcedKind, ownTitle, note, facts } = labels;
  const tags = shownTags(labels);
  const searched = (...parts: (string | null | undefined)[]) =>
    parts.flatMap((part) => part?.slice(0, SEARCHED_LENGTH) ?? []);
  return {
    kind: forcedKind ?? facts?.kind ?? labels.kind ?? null,
    tags,
    labelTerms: labelVector(
      {
        A: searched(ownTitle, facts?.title),
        // Never cut, because a search within a tag asks the index for the tag's words.
        B: tags,
        C: searched(url && withReadableLinks(url), fileName, facts?.author, facts?.site, note, facts?.description),
      },
      facts?.language,
    ),
  };
}

/** Postgres stamps each version of a row with the transaction that wrote it, so this changes with every write. */
export const revision = sql<string>`${contents}.xmin::text`;

export type LabelsAsRead = Labels & { revision: string };

type Change = Partial<Omit<Content, "itemId" | "tags" | "labelTerms">>;

/** A try is lost only to another change that succeeded, so this many changes to one item can be made at once. */
const MAX_TRIES = 100;

/**
 * Changes an item's content, and keeps the derived columns true. False if it has none.
 *
 * It writes only if the row is as it was read, and otherwise reads again. So it needs no transaction, and a caller that
 * stalls holds no lock. `known` saves the first read.
 */
export async function changeContent(
  db: Queryable,
  itemId: string,
  change: (current: Labels) => Change,
  known?: LabelsAsRead,
): Promise<boolean> {
  const isItem = eq(contents.itemId, itemId);
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const [current] =
      known && tries === 0
        ? [known]
        : await db
            .select({ ...labelColumns, revision })
            .from(contents)
            .where(isItem);
    if (!current) return false;
    const { textTerms, textWords, ...rest } = change(current);
    const labels = cleanJson(rest);
    const next = { ...current, ...labels };
    const derived = derive(next);
    const update = db
      .update(contents)
      .set({ ...labels, ...derived, textTerms, textWords })
      .where(and(isItem, eq(revision, current.revision)));
    const written = await runPrepared(db, withTaggings(update.getSQL(), [{ ...next, ...derived }]));
    if (written.length > 0) return true;
  }
  throw new Error(`The item was changed by others ${MAX_TRIES} times while this change was being made.`);
}
