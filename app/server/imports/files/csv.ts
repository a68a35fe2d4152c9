import Papa from "papaparse";
import { parseLink } from "../../../../trigger/extract/link.js";
import { unescapeFormulas } from "../../exports/formulas.js";
import { type Columns, rowOf } from "./fields.js";
import { PIECE_LENGTH, type Row, type Rows, unreadable } from "./row.js";

/** How a CSV is laid out. `header` is the header's place among the records, and its cells. */
export type Layout = { separator: string; columns: Columns; header?: { index: number; cells: string[] } };

const MAX_ROW_MEGABYTES = 16;

export const isBlank = (cells: string[]) => cells.every((cell) => !cell.trim());

/** The records of `text`. Unless `isEnd`, the last is left out: it may go on beyond the text. */
export function parseRecords(text: string, separator: string, isEnd: boolean): Papa.ParseResult<string[]> {
  return new Papa.Parser({ delimiter: separator, newline: "\n" }).parse(isEnd ? `${text}\n` : text, 0, !isEnd);
}

function* recordsOf(text: string, separator: string): Generator<string[][]> {
  let rows = 0;
  for (let start = 0, length = PIECE_LENGTH; start < text.length; ) {
    const isEnd = start + length >= text.length;
    const { data, errors, meta } = parseRecords(text.slice(start, start + length), separator, isEnd);
    const broken = errors.find(({ row = 0 }) => row < data.length);
    if (broken) {
      throw unreadable(
        `A quotation mark in row ${rows + (broken.row ?? 0) + 1} is not closed where its cell ends, so the rows after ` +
          'it cannot be told apart. Inside a quoted cell, write "" for a quotation mark.',
      );
    }
    if (data.length === 0 && length >= MAX_ROW_MEGABYTES * 2 ** 20)
      throw unreadable(`Row ${rows + 1} has an unclosed quotation mark, or is longer than ${MAX_ROW_MEGABYTES} MB.`);

    yield data;
    if (isEnd) return;
    rows += data.length;
    start += meta.cursor;
    length = data.length > 0 ? PIECE_LENGTH : length * 2;
  }
}

function readRecord(index: number, cells: string[], { header, columns }: Layout): Row | undefined {
  if (isBlank(cells)) return undefined;
  const row = index + 1;
  if (header && index < header.index) {
    const hasLink = cells.some((cell) => parseLink(cell).ok);
    return hasLink ? { row, url: "", why: "The row stands above the header." } : undefined;
  }
  // Files that have been joined repeat their header.
  if (header?.cells.every((name, column) => name.trim() === (cells[column] ?? "").trim())) return undefined;
  if (header && !isBlank(cells.slice(header.cells.length))) {
    const why = "The row has more cells than the header. Put quotation marks around any cell that holds the separator.";
    return { row, url: "", why };
  }
  return rowOf(
    row,
    cells.map((cell) => unescapeFormulas(cell.trim())),
    columns,
  );
}

/** A quotation mark after a backslash that is not doubled. Before a link, it is taken to end a title. */
const BACKSLASH_QUOTE = /\\"(?![,;\t|]"?https?:)/g;

/**
 * PHP does not double a quotation mark that follows a backslash. Elsewhere the same two characters end a cell that ends
 * in a backslash. So the way that the file's program is known for is tried first, and the other if that fails.
 */
function* withStandardQuotes(text: string, { separator, columns }: Layout): Generator<Row[], string> {
  if (!/\\"(?:"")*(?!")/.test(text)) return text;
  const fromPhp = text.replace(BACKSLASH_QUOTE, '\\""');
  const [likely, other] = columns.program.hasBackslashQuotes ? [fromPhp, text] : [text, fromPhp];
  try {
    for (const _ of recordsOf(likely, separator)) yield [];
    return likely;
  } catch {
    return other;
  }
}

/** Rows are numbered as a spreadsheet shows them: a line break inside a cell begins none. */
export function* readCsv(text: string, layout: Layout): Rows {
  let index = 0;
  for (const records of recordsOf(yield* withStandardQuotes(text, layout), layout.separator)) {
    yield records.flatMap((cells, offset) => readRecord(index + offset, cells, layout) ?? []);
    index += records.length;
  }
}
