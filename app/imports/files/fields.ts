// What other programs call the parts of a saved link, in a CSV's header or as JSON keys.
import type { Row } from "./row.js";

/** Of several columns for the link, the title or the date, the one that is named earlier here counts. */
const NAMES = {
  url: "url link href uri address webaddress website weblink linkurl pageurl",
  title: "title name pagetitle headline titel titre titulo",
  date: "createdat created timeadded timestamp dateadded adddate addedat added addedon savedat saved saveddate datesaved datecreated createddate time date",
  tags: "tags tag labels keywords documenttags",
  folder: "folder folders collection category categories",
  state: "status state",
  read: "read archived",
  favorite: "favorite favourite starred",
  note: "note notes comment comments description selection highlights",
  fileName: "filename",
};

type Field = keyof typeof NAMES;

/** The columns that hold each field. */
export type Columns = Partial<Record<Field, number[]>> & {
  /** Raindrop writes a folder's whole path. Elsewhere a slash is part of its name. */
  foldersArePaths?: boolean;
};

const plain = (name: string) =>
  name
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^a-z\d]/g, "");

export function columnsNamed(header: string[]): Columns {
  const names = header.map(plain);
  const columns: Columns = names.includes("excerpt") ? { foldersArePaths: true } : {};
  for (const [field, known] of Object.entries(NAMES)) {
    const found = known.split(" ").flatMap((name) => (names.includes(name) ? names.indexOf(name) : []));
    if (found.length > 0) columns[field as Field] = found;
  }
  return columns;
}

/** Far more than an item keeps, which the user is told of. It bounds the work on a cell that is all separators. */
const MAX_TAGS_LENGTH = 100_000;

/** A JSON array, which can hold any tag, or else a list. */
export function splitTags(cell: string, separator: string | RegExp = /[,;|]/): string[] {
  const tags = cell.slice(0, MAX_TAGS_LENGTH);
  if (!/^\s*\[\s*["\]]/.test(tags)) return tags.split(separator);
  try {
    return (JSON.parse(tags) as unknown[]).map(String);
  } catch {
    return tags.split(separator);
  }
}

const isYes = (cell: string) => /^(true|yes|y|x|1)$/i.test(cell);

export function rowOf(row: number, cells: string[], columns: Columns): Row {
  const all = (field: Field) => (columns[field] ?? []).map((column) => cells[column]?.trim() ?? "").filter(Boolean);
  return {
    row,
    url: all("url")[0] ?? "",
    title: all("title")[0],
    date: all("date")[0],
    fileName: all("fileName")[0],
    note: all("note").join("\n\n"),
    tags: [
      ...all("tags").flatMap((tags) => splitTags(tags)),
      ...all("folder").flatMap((folder) => (columns.foldersArePaths ? splitTags(folder, "/") : folder)),
      ...all("state"),
      ...(all("read").some(isYes) ? ["archive"] : []),
      ...(all("favorite").some(isYes) ? ["favorite"] : []),
    ],
  };
}
