// Finds a CSV's separator, header and columns from its opening rows.

import { isDate } from "../../../../db/content/dates.js";
import { parseLink } from "../../../../trigger/extract/link.js";
import { isBlank, type Layout, parseRecords } from "./csv.js";
import { columnsNamed } from "./fields.js";
import { PIECE_LENGTH } from "./row.js";

const SEPARATORS = ["\t", ",", ";", "|"];
/** For a file of one column, whose links may hold any of the above. */
const NO_SEPARATOR = "\x1d\x1d";
const SAMPLE_ROWS = 100;
const MAX_COLUMNS = 500;

type Sample = { index: number; cells: string[] }[];

const isFullLink = (cell: string) => /^\s*https?:\/\/\S+\s*$/i.test(cell);
/** A title such as "Node.js" passes for a link too, so one with a scheme counts for more. */
const linkness = (cell: string) => (isFullLink(cell) ? 10 : Number(parseLink(cell).ok));
const isWords = (cell: string) => /\p{L}{2}/u.test(cell) && !isFullLink(cell) && !isDate(cell);
const fieldCount = ({ fields }: Layout["columns"]) => Object.keys(fields).length;

/** The first of the candidates with the highest score, if any scores at all. */
function best<Candidate>(candidates: Candidate[], score: (candidate: Candidate) => number): Candidate | undefined {
  const scores = candidates.map(score);
  return candidates[scores.indexOf(Math.max(Number.MIN_VALUE, ...scores))];
}

function sampleOf(text: string, separator: string): Sample {
  const { data } = parseRecords(text.slice(0, PIECE_LENGTH), separator, true);
  const rows = data.map((cells, index) => ({ index, cells: cells.slice(0, MAX_COLUMNS) }));
  return rows.filter(({ cells }) => !isBlank(cells)).slice(0, SAMPLE_ROWS);
}

const widthOf = (rows: Sample) => Math.max(0, ...rows.map(({ cells }) => cells.length));
const columnsOf = (rows: Sample) => Array.from({ length: widthOf(rows) }, (_, column) => column);
const total = (rows: Sample, column: number, score: (cell: string) => number | boolean) =>
  rows.reduce((sum, { cells }) => sum + Number(score(cells[column] ?? "")), 0);

/** The row that names the most columns. One name is enough only above the first link. */
function withHeader(separator: string, sample: Sample): Layout | undefined {
  const firstLink = sample.findIndex(({ cells }) => cells.some((cell) => /^\s*https?:\/\//i.test(cell)));
  const header = best(sample, (row) => {
    const named = fieldCount(columnsNamed(row.cells));
    const isAboveLinks = firstLink === -1 || sample.indexOf(row) < firstLink;
    return row.cells.some(isFullLink) || (named < 2 && !isAboveLinks) ? 0 : named;
  });
  if (!header) return undefined;

  const { fields, ...columns } = columnsNamed(header.cells);
  const rows = sample.filter(({ index }) => index > header.index);
  const unnamed = columnsOf([header]).filter((column) => !Object.values(fields).flat().includes(column));
  // A column called "Address" may hold streets, and the links' own may be called anything.
  const url =
    best(fields.url ?? [], (column) => total(rows, column, linkness)) ??
    best(unnamed, (column) => total(rows, column, fields.url ? isFullLink : linkness)) ??
    fields.url?.[0];
  if (url === undefined) return undefined;
  return {
    header,
    separator: header.cells.length > 1 ? separator : NO_SEPARATOR,
    columns: { ...columns, fields: { ...fields, url: [url] }, hasOwnStates: true },
  };
}

/** Links with other cells beside them. The first column of words is the title, and the first of dates the date. */
function withoutHeader(separator: string, sample: Sample, isNamedCsv: boolean): Layout | undefined {
  const url = best(columnsOf(sample), (column) => total(sample, column, linkness));
  if (url === undefined) return undefined;
  const rows = sample.filter(({ cells }) => linkness(cells[url] ?? "") > 0);
  const others = columnsOf(rows).filter((column) => column !== url);
  const mostly = (test: (cell: string) => boolean) =>
    others.filter((column) => total(rows, column, test) * 2 >= rows.length).slice(0, 1);
  const fields = {
    url: [url],
    title: mostly(isWords),
    date: mostly((cell) => isDate(cell) && !/^\d{1,8}$/.test(cell)),
  };

  // In a list, a comma or a semicolon may be part of a link, and cutting there would save the wrong one.
  const isSplit = rows.filter(({ cells }) => cells.length > 1).length > 0.8 * rows.length;
  const isPadded = others.every((column) => total(rows, column, (cell) => cell.trim() !== "") === 0);
  const hasSpaces = rows.some(({ cells }) => /\S\s+\S/.test(cells.join(separator)));
  const isPlainlyTable =
    url > 0 || isPadded || hasSpaces || (isNamedCsv && fields.title.length + fields.date.length > 0);
  // A first row with no link may be a header in another language. It is only used to name what is left out.
  const header = rows[0] === sample[0] ? [] : (sample[0]?.cells ?? []);
  return isSplit && isPlainlyTable && rows.some(({ cells }) => !/\s/.test(cells[url]?.trim() ?? ""))
    ? { separator, columns: { ...columnsNamed([]), header, fields } }
    : undefined;
}

/** The layout, or `undefined` for a plain list. `stated` is a separator that the file has declared. */
export function findLayout(text: string, fileName: string, stated?: string): Layout | undefined {
  const samples = (stated ? [stated] : SEPARATORS).map((separator) => {
    // As typed by hand, with a space before every quoted cell. The parser would take those quotes for text.
    const opening = text.slice(0, PIECE_LENGTH);
    const isSpaced = opening.includes(`${separator} "`) && !new RegExp(`[${separator}]"`).test(opening);
    const spaced = isSpaced ? sampleOf(text, `${separator} `) : [];
    const fits = spaced.length > 1 && spaced.slice(-10).every(({ cells }) => cells.length === widthOf(spaced));
    return fits && widthOf(spaced) > 1
      ? { separator: `${separator} `, sample: spaced }
      : { separator, sample: sampleOf(text, separator) };
  });

  const headed = samples.flatMap(({ separator, sample }) => withHeader(separator, sample) ?? []);
  const named = best(headed, ({ columns, header }) => fieldCount(columns) * MAX_COLUMNS + (header?.cells.length ?? 0));
  if (named) return named;
  // Titles in lists often hold a "|", so only a header makes it a separator.
  return samples
    .filter(({ separator }) => stated || !separator.startsWith("|"))
    .map(({ separator, sample }) => withoutHeader(separator, sample, /\.[ct]sv$/i.test(fileName)))
    .find(Boolean);
}
