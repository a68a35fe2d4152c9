// What there is to read of an item: its reader, its matches, and its versions.
import type { Range } from "../../../db/content/hits.js";
import { readPagedText } from "../../../db/content/pages.js";
import { readLayout } from "../../../db/content/pictures.js";
import { listVersions } from "../../../db/content/versions.js";
import { database } from "../../../trigger/index.js";
import type { MatchesView, ReaderView, VersionView } from "../../contract/items.js";
import { inThread } from "../in-thread.js";
import { findRanges } from "./matches.js";
import { renderReader } from "./reader.js";
import { picturePath } from "./views.js";

/** Up to this many characters, and this many tags and lines, a reader is made in less time than a thread takes to start. */
const SHORT = { length: 200_000, parts: 6000 };

const isShort = (source: string) => source.length <= SHORT.length && source.split(/[<\n]/).length <= SHORT.parts;

export async function readReader(itemId: string, typed = ""): Promise<ReaderView | undefined> {
  const found = await readLayout(database(), itemId);
  if (!found) return undefined;
  const { stored, ...rest } = found;
  const paths = new Map(Object.entries(stored).map(([url, fileId]) => [url, picturePath(itemId, fileId)]));
  const content = { ...rest, paths };
  return isShort(rest.html ?? rest.text ?? "")
    ? renderReader(content, typed)
    : inThread("renderReader", content, typed);
}

export async function readMatches(itemId: string, typed: string): Promise<MatchesView | undefined> {
  const found = await readPagedText(database(), itemId);
  if (!found) return undefined;
  const { text, language, pageStarts } = found;
  const { ranges, ...rest } = await findRanges(text ?? "", { typed, language });
  const pageOf = ({ start }: Range) => pageStarts && pageStarts.findLastIndex((pageStart) => pageStart <= start) + 1;
  return { matches: ranges.map((range) => ({ ...range, page: pageOf(range) })), ...rest };
}

export async function readVersions(itemId: string): Promise<VersionView[]> {
  return (await listVersions(database(), itemId)).map(({ facts, savedAt, ...version }) => ({
    ...version,
    savedAt: savedAt.toISOString(),
    title: facts.title ?? null,
  }));
}
