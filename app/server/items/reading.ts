// What there is to read of an item: its reader, and its versions.
import { toHtml } from "hast-util-to-html";
import { readLayout } from "../../../db/content/pictures.js";
import { listVersions } from "../../../db/content/versions.js";
import { textAsHtml } from "../../../trigger/extract/pages/plain-text.js";
import { picturesOf, safeTree } from "../../../trigger/extract/pages/reader.js";
import { database } from "../../../trigger/index.js";
import type { ReaderView, VersionView } from "../../contract/items.js";
import { markMatches } from "./matches.js";
import { picturePath } from "./views.js";

/** The HTML is sanitised as it is served, so a fix to the sanitiser covers everything that is stored. */
export async function readReader(itemId: string, typed = ""): Promise<ReaderView | undefined> {
  const found = await readLayout(database(), itemId);
  if (!found) return undefined;
  const { html, text, language, stored } = found;
  if (html === null && !typed) return { html: textAsHtml(text ?? ""), missingPictures: 0 };

  const paths = new Map(Object.entries(stored).map(([url, fileId]) => [url, picturePath(itemId, fileId)]));
  const tree = safeTree(html ?? textAsHtml(text ?? ""), (url) => paths.get(url));
  const marked = typed ? await markMatches(tree, { typed, language }) : undefined;
  return {
    html: toHtml(tree),
    missingPictures: picturesOf(html ?? "").filter((url) => !paths.has(url)).length,
    marked,
  };
}

export async function readVersions(itemId: string): Promise<VersionView[]> {
  return (await listVersions(database(), itemId)).map(({ facts, savedAt, ...version }) => ({
    ...version,
    savedAt: savedAt.toISOString(),
    title: facts.title ?? null,
  }));
}
