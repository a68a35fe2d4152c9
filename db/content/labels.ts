import { eq, getTableColumns } from "drizzle-orm";
import type { Transaction } from "../connect.js";
import { cleanJson, cleanText } from "../text.js";
import { type Content, contents } from "./schema/contents.js";
import { searchVector } from "./search-vector.js";
import { withReadableLinks } from "./terms.js";

const { text: _, textTerms: __, labelTerms: ___, ...labelColumns } = getTableColumns(contents);

/** Every column but the large ones. */
export { labelColumns };

export type Labels = Pick<Content, keyof typeof labelColumns>;

/** How much of each group of labels is searched. It keeps them within their share of a tsvector. */
const SEARCHED_LENGTH = 4000;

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
  return tags
    .flatMap((tag) => tidyTitle(tag) ?? [])
    .filter((tag) => !seen.has(tag.toLowerCase()) && seen.add(tag.toLowerCase()));
}

/** The columns that follow from the others. */
export function derive(labels: Partial<Labels>): Pick<Content, "kind" | "tags" | "labelTerms"> {
  const { url, fileName, forcedKind, ownTitle, ownTags = [], tagsAreEdited, note, facts } = labels;
  const tags = tidyTags([...ownTags, ...(tagsAreEdited ? [] : (facts?.tags ?? []))]);
  const searched = (...parts: (string | null | undefined)[]) =>
    parts.map((part) => part?.slice(0, SEARCHED_LENGTH)).join(" ");
  return {
    kind: forcedKind ?? facts?.kind ?? labels.kind ?? null,
    tags,
    labelTerms: searchVector({
      A: searched(ownTitle, facts?.title),
      B: searched(tags.join(" ")),
      C: searched(url && withReadableLinks(url), fileName, note, facts?.author, facts?.site, facts?.description),
    }),
  };
}

type Change = Partial<Omit<Content, "itemId" | "tags" | "labelTerms">>;

/** Changes an item's content under its row's lock, and keeps the derived columns true. False if it has none. */
export async function changeContent(
  tx: Transaction,
  itemId: string,
  change: (current: Labels) => Change,
): Promise<boolean> {
  const [current] = await tx
    .select(labelColumns)
    .from(contents)
    .where(eq(contents.itemId, itemId))
    .for("no key update");
  if (!current) return false;
  const { text, textTerms, ...rest } = change(current);
  const labels = cleanJson(rest);
  const changes = { ...labels, ...derive({ ...current, ...labels }), text, textTerms };
  await tx.update(contents).set(changes).where(eq(contents.itemId, itemId));
  return true;
}
