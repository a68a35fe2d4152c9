import { and, eq, sql } from "drizzle-orm";
import type { Queryable } from "../connect.js";
import { contents, drafts } from "../schema/contents.js";
import { files } from "../schema/files.js";
import { cleanJson, cleanText } from "../text.js";
import type { Facts } from "./facts.js";
import { deleteFiles, findFile } from "./files.js";
import { changeContent } from "./labels.js";
import { searchVector } from "./search-vector.js";

export type Draft = { facts: Facts; text: string };

export async function saveDraft(tx: Queryable, itemId: string, { facts, text }: Draft): Promise<void> {
  await tx
    .insert(drafts)
    .values({ itemId, facts: cleanJson(facts), text: cleanText(text) })
    .onConflictDoUpdate({ target: drafts.itemId, set: { facts: sql`excluded.facts`, text: sql`excluded.text` } });
}

/** The draft, and the user's own title, which says more than the source's. */
export async function readDraft(
  db: Queryable,
  itemId: string,
): Promise<(Draft & { ownTitle: string | null }) | undefined> {
  const [draft] = await db
    .select({ facts: drafts.facts, text: drafts.text, ownTitle: contents.ownTitle })
    .from(drafts)
    .innerJoin(contents, eq(contents.itemId, drafts.itemId))
    .where(eq(drafts.itemId, itemId));
  return draft;
}

/** Deletes what an unfinished run has left. */
export async function discardDraft(tx: Queryable, itemId: string): Promise<void> {
  await tx.delete(drafts).where(eq(drafts.itemId, itemId));
  await deleteFiles(tx, itemId, ["draft_original", "draft_cover"]);
}

/** Indexes the text now, outside any transaction, and returns the write that makes it the item's content. */
export function preparePublishing(itemId: string, { facts, text }: Draft): (tx: Queryable) => Promise<void> {
  const content = { facts, text: text || null, textTerms: searchVector({ D: text }) };
  return async (tx) => {
    await changeContent(tx, itemId, () => content);
    await tx.delete(drafts).where(eq(drafts.itemId, itemId));
  };
}

/** Puts a re-run's files in the place of the item's. */
export async function publishDraftFiles(tx: Queryable, itemId: string): Promise<void> {
  for (const role of ["original", "cover"] as const) {
    if (!(await findFile(tx, itemId, [`draft_${role}`]))) continue;
    await deleteFiles(tx, itemId, [role]);
    await tx
      .update(files)
      .set({ role })
      .where(and(eq(files.itemId, itemId), eq(files.role, `draft_${role}`)));
  }
}
