// From a CSV's cells or a JSON object's values to a row, by the names of their columns.
import { tagOfFolder } from "../../../../db/content/tags.js";
import { withoutMarkup, withoutReferences } from "./markup.js";
import { ANY_PROGRAM, type Field, NAMES, PROGRAMS, type Program } from "./programs.js";
import { cautionsOn, type Row } from "./row.js";
import { answerIn, highlightsIn, isBlank, splitTags, tagsIn, textIn } from "./values.js";

/** The columns that hold each field. */
export type Fields = Partial<Record<Field, number[]>>;

export type Columns = {
  header: string[];
  program: Program;
  fields: Fields;
  /** Those that are left out without a word. */
  ignored: number[];
  /** In a spreadsheet a status is the user's own word, and so a tag. In JSON it is mostly a program's. */
  hasOwnStates?: boolean;
};

const plain = (name: string) =>
  name
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^a-z\d]/g, "");

export function columnsNamed(header: string[]): Columns {
  const places = new Map<string, number[]>();
  for (const [column, name] of header.map(plain).entries()) {
    if (places.has(name)) places.get(name)?.push(column);
    else if (name) places.set(name, [column]);
  }
  const find = (names: string) => names.split(" ").flatMap((name) => places.get(name) ?? []);

  const program: Program =
    Object.values(PROGRAMS).find(({ signs }) => signs.split(" ").every((name) => places.has(name))) ?? ANY_PROGRAM;
  const ignored = find(program.ignores);
  const fields: Fields = {};
  for (const [field, names] of Object.entries({ ...NAMES, ...program.names })) {
    const found = find(names).filter((column) => !ignored.includes(column));
    if (found.length > 0) fields[field as Field] = found;
  }
  return { header, program, fields, ignored };
}

/** A row's cells by field. It remembers which of them were understood. */
class Cells {
  readonly #cells: unknown[];
  readonly #columns: Columns;
  readonly #taken: number[];

  constructor(cells: unknown[], columns: Columns) {
    this.#cells = cells;
    this.#columns = columns;
    this.#taken = [...columns.ignored];
  }

  /** What `read` makes of the field's cells. One that it makes nothing of is left out. */
  all<Value>(field: Field, read: (cell: unknown) => Value[]): Value[] {
    let found: Value[] = [];
    for (const column of this.#columns.fields[field] ?? []) {
      const values = isBlank(this.#cells[column]) ? [] : read(this.#cells[column]);
      if (values.length > 0) this.#taken.push(column);
      found = found.concat(values);
    }
    return found;
  }

  /** The first of the field's values. Another is left out, unless it says the same or its program ranks them. */
  first(field: Field): string | undefined {
    let found: string | undefined;
    this.all(field, (cell) => {
      const [text] = textIn(cell);
      found ??= text;
      return text && (text === found || this.#columns.program.names?.[field]) ? [text] : [];
    });
    return found;
  }

  isSet(field: Field): boolean {
    return this.all(field, answerIn).includes(true);
  }

  /** The names of the columns whose value nothing has taken. */
  leftOut(): string[] | undefined {
    const taken = new Set(this.#taken);
    const columns = [...this.#cells.keys()].filter((column) => !taken.has(column) && !isBlank(this.#cells[column]));
    if (columns.length === 0) return undefined;
    return columns.map((column) => this.#columns.header[column]?.trim() || `Column ${column + 1}`);
  }
}

function tagsOf(cells: Cells, { program, hasOwnStates }: Columns): Pick<Row, "tags" | "cautions"> {
  const { tagSeparator = /[,;|]/, folderSeparator, builtIn = {} } = program;
  const isBuiltIn = (name: string) => Object.hasOwn(builtIn, name);
  const inPath = (path: string) => (folderSeparator ? splitTags(path, folderSeparator) : [path]);
  function inState(state: string): string[] {
    if (/^archived?$/i.test(state)) return ["archive"];
    if (isBuiltIn(state)) return [builtIn[state] ?? ""];
    return hasOwnStates || state === "unread" ? [state] : [];
  }
  const named = cells.all("tags", (cell) => (typeof cell === "string" ? splitTags(cell, tagSeparator) : tagsIn(cell)));
  const folders = cells.all("folder", (cell) => tagsIn(cell).flatMap(inPath));
  const ownFolders = folders.filter((name) => !isBuiltIn(name));
  return {
    tags: [
      ...named,
      ...folders.map((name) => (isBuiltIn(name) ? (builtIn[name] ?? "") : tagOfFolder(name))),
      ...cells.all("state", (cell) => textIn(cell).flatMap(inState)),
      ...(["unread", "archive", "favorite"] as const).filter((tag) => cells.isSet(tag)),
    ],
    cautions: program.isIntake ? undefined : cautionsOn(named, ownFolders),
  };
}

function noteOf(cells: Cells, { markers, notes }: Program): string {
  const highlights = cells.all("highlights", highlightsIn).map((text) => (markers ? text.replace(markers, "") : text));
  const note = [...cells.all("note", textIn), ...highlights].join("\n\n");
  if (!notes) return note;
  return notes === "markup" ? withoutMarkup(note) : withoutReferences(note);
}

/** A program copies its titles from pages. In our own export and in a user's spreadsheet, they are meant as they stand. */
function titleOf(cells: Cells, program: Program): string | undefined {
  const title = cells.first("title");
  return title && program !== ANY_PROGRAM && !program.isIntake ? withoutReferences(title) : title;
}

/** A CSV's values are text. JSON's may be anything. */
export function rowOf(row: number, values: unknown[], columns: Columns): Row {
  const cells = new Cells(values, columns);
  return {
    row,
    url: cells.first("url") ?? "",
    title: titleOf(cells, columns.program),
    ...tagsOf(cells, columns),
    note: noteOf(cells, columns.program),
    date: cells.first("date"),
    ownDate: cells.first("ownDate"),
    dateOrder: columns.program.dateOrder,
    isOwnExport: columns.program.isIntake,
    tagsAreEdited: cells.isSet("tagsAreEdited"),
    fileName: cells.first("fileName"),
    slug: cells.first("slug"),
    // Last, once every field has taken its cells.
    leftOut: cells.leftOut(),
  };
}
