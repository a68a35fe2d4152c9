// What there is to read of an item: its reader, and its versions.
import { readLayout } from "../../db/content/pictures.js";
import { listVersions } from "../../db/content/versions.js";
import { textAsHtml } from "../../trigger/content/pages/plain-text.js";
import { picturesOf, safeHtml } from "../../trigger/content/pages/reader.js";
import { database } from "../../trigger/index.js";
import type { ReaderView, VersionView } from "./schemas.js";
import { picturePath } from "./views.js";

/** The HTML is sanitised as it is served, so a fix to the sanitiser covers everything that is stored. */
export async function readReader(itemId: string): Promise<ReaderView | undefined> {
  const found = await readLayout(database(), itemId);
  if (!found) return undefined;
  const { layout, text, stored } = found;
  if (!layout) return { html: textAsHtml(text ?? ""), missingPictures: 0 };

  const paths = new Map(Object.entries(stored).map(([url, fileId]) => [url, picturePath(itemId, fileId)]));
  return {
    html: safeHtml(layout.html, (url) => paths.get(url)),
    missingPictures: picturesOf(layout.html).filter((url) => !paths.has(url)).length,
  };
}

export async function readVersions(itemId: string): Promise<VersionView[]> {
  return (await listVersions(database(), itemId)).map(({ facts, savedAt, ...version }) => ({
    ...version,
    savedAt: savedAt.toISOString(),
    title: facts.title ?? null,
  }));
}
