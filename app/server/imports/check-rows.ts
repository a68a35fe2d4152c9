// From a file's rows to the links that will be added, and what the user must be told of the rest.

import { type DateOrder, orderShownBy, parseDate, parseDay } from "../../../db/content/dates.js";
import { tidyTags, tidyTitle } from "../../../db/content/labels.js";
import type { Batch, Entry, Place, RowLabels } from "../../../db/content/schema/imports.js";
import { cleanText } from "../../../db/text.js";
import { parseLink } from "../../../trigger/extract/link.js";
import { linkKeyOf } from "../../contract/link-key.js";
import { LABEL_LIMITS } from "../items/labels.js";
import { Refusal } from "../refusal.js";
import { listed, quoted, type Reading, type Row } from "./files/row.js";

/** A batch is one transaction, during which the embedded database serves nobody else. */
const BATCH = { rows: 250, characters: 250_000 };
/** Room for a time zone, and for a clock that is a little ahead. */
const FUTURE_MS = 2 * 86_400_000;

const placeOf = ({ row, file }: Row): Place => (file ? { row, file: cleanText(file) } : { row });

/** The order of day and month that the file's dates show. If they could mean either, it throws rather than guess. */
function orderOf(rows: Row[]): DateOrder {
  let ambiguous: Row | undefined;
  for (const row of rows) {
    for (const date of [row.date, row.ownDate]) {
      const shown = orderShownBy(date ?? "");
      if (shown === "either") ambiguous ??= { ...row, date };
      else if (shown) return shown;
    }
  }
  if (!ambiguous) return "day-first";
  if (ambiguous.dateOrder) return ambiguous.dateOrder;
  throw new Refusal(
    400,
    "ambiguous_dates",
    `In row ${ambiguous.row}, the date ${quoted(ambiguous.date ?? "")} could begin with the day or the month. ` +
      "Write the dates as 2024-01-31, or say day-first or month-first: " +
      'with --dates on the command line, or in the field "dates" of the API. Nothing was imported.',
  );
}

function labelsOf(row: Row, url: string, warn: (why: string) => void = () => {}): RowLabels {
  function cut(what: keyof typeof LABEL_LIMITS, text = ""): string {
    const whole = text.trim();
    if (whole.length > LABEL_LIMITS[what])
      warn(`The ${what} was cut to the limit of ${LABEL_LIMITS[what]} characters.`);
    return cleanText(whole.slice(0, LABEL_LIMITS[what]));
  }
  const tags = tidyTags(row.tags?.map((tag) => cut("tag", tag)) ?? []);
  if (tags.length > LABEL_LIMITS.tags) warn(`Only the first ${LABEL_LIMITS.tags} tags were kept.`);
  // Browsers and Pocket put the link where they know no title. It would hide the one that the page has.
  const isTitled = row.title?.trim() !== row.url.trim() && row.title !== url;
  return {
    title: isTitled ? tidyTitle(cut("title", row.title)) : null,
    tags: tags.slice(0, LABEL_LIMITS.tags),
    note: cut("note", row.note) || null,
  };
}

function dateOf({ date = "" }: Row, order: DateOrder, warn: (why: string) => void): number | undefined {
  if (/^\s*0?\s*$/.test(date)) return undefined;
  const time = parseDate(date, order);
  if (time > 0 && time < Date.now() + FUTURE_MS) return Math.min(time, Date.now());
  warn(`The date ${quoted(date)} ${time > 0 ? "is in the future" : "cannot be read"}, so it was left out.`);
  return undefined;
}

function ownDateOf({ ownDate = "" }: Row, order: DateOrder, warn: (why: string) => void): string | undefined {
  if (!ownDate.trim()) return undefined;
  const day = parseDay(ownDate, order);
  if (!day) warn(`The item's own date ${quoted(ownDate)} cannot be read, so it was left out. Write it as 2024-01-31.`);
  return day;
}

/** The row's entry, or why it has none. */
function checkRow(row: Row, order: DateOrder, warn: (why: string) => void): Entry | string {
  if (row.why) return row.why;
  if (!row.url && row.fileName)
    return `${quoted(row.fileName)} is an upload, and exports hold no files. Upload it again.`;
  if (!row.url) return row.title ? `${quoted(row.title)} has no link.` : "The row has no link.";
  const link = parseLink(cleanText(row.url));
  if (!link.ok) return `${quoted(row.url)}: ${link.why}`;
  const { url } = link;
  return {
    url,
    sourceKey: linkKeyOf(url),
    place: placeOf(row),
    ...labelsOf(row, url, warn),
    savedAt: dateOf(row, order, warn),
    date: ownDateOf(row, order, warn),
    isOwnExport: row.isOwnExport || undefined,
    tagsAreEdited: row.tagsAreEdited || undefined,
  };
}

/** Warns of each column that is left out, once, at the first row with a value in it. */
function warnOfColumns({ leftOut = [] }: Row, named: Set<string>, warn: (why: string) => void): void {
  const columns = leftOut.filter((name) => !named.has(name) && named.add(name));
  if (columns.length === 1) warn(`The column ${listed(columns)} was not understood, and is left out from here on.`);
  if (columns.length > 1) warn(`The columns ${listed(columns)} were not understood, and are left out from here on.`);
}

const lengthOf = (checked: Entry | string) =>
  (typeof checked === "string" ? [checked] : [checked.url, checked.title, checked.note, ...checked.tags]).reduce(
    (sum, text) => sum + (text?.length ?? 0),
    0,
  );

function* batchesOf({ rows, warnings }: Reading, order: DateOrder, misread: Row[]): Generator<Batch> {
  const firstPlaces = new Map<string, Place | undefined>();
  const namedColumns = new Set<string>();
  const cautioned = new Set<string>();
  let batch: Batch = { entries: [], rejected: [], warnings: [...warnings] };
  let characters = 0;
  for (const [index, row] of rows.entries()) {
    const said = new Set<string>();
    const warn = (why: string) => void said.add(why);
    warnOfColumns(row, namedColumns, warn);
    for (const caution of row.cautions ?? []) if (!cautioned.has(caution) && cautioned.add(caution)) warn(caution);
    const checked = checkRow(row, order, warn);
    for (const why of said) batch.warnings.push({ ...placeOf(row), why });

    if (typeof checked === "string") batch.rejected.push({ ...placeOf(row), why: checked });
    else {
      const before = misread[index];
      const repeats = firstPlaces.get(checked.sourceKey);
      if (!repeats) firstPlaces.set(checked.sourceKey, checked.place);
      batch.entries.push(Object.assign(checked, { repeats, misread: before && labelsOf(before, checked.url) }));
    }

    characters += lengthOf(checked);
    const isFull = batch.entries.length + batch.rejected.length >= BATCH.rows || characters >= BATCH.characters;
    if (!isFull && index < rows.length - 1) continue;
    yield batch;
    batch = { entries: [], rejected: [], warnings: [] };
    characters = 0;
  }
}

/**
 * Gives every row its outcome, a batch at a time. If it refuses the file, it does so before the first.
 * `misread` is the same rows as an earlier import read them, in the wrong encoding.
 */
export const checkRows = (reading: Reading, order = orderOf(reading.rows), misread: Row[] = []): Iterable<Batch> =>
  batchesOf(reading, order, misread);
