// From a CSV's cells or a JSON object's values to a row, by the names of their columns.
import { ANY_PROGRAM, type Field, NAMES, PROGRAMS, type Program } from "./programs.js";
import type { Row } from "./row.js";
import { highlightsIn, isBlank, isYes, splitTags, tagsIn, textIn } from "./values.js";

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

/** A CSV's cells are text. JSON's may be anything. */
export function rowOf(row: number, cells: unknown[], { header, program, fields, ignored, hasOwnStates }: Columns): Row {
  const taken = new Set(ignored);

  /** What `read` makes of the field's cells. One that it makes nothing of is left out. */
  function all(field: Field, read: (cell: unknown) => string[]): string[] {
    return (fields[field] ?? []).flatMap((column) => {
      const texts = isBlank(cells[column]) ? [] : read(cells[column]);
      if (texts.length > 0) taken.add(column);
      return texts;
    });
  }
  /** The first of the field's values. Another is left out, unless it says the same or its program ranks them. */
  function first(field: Field): string | undefined {
    let found: string | undefined;
    all(field, (cell) => {
      const [text] = textIn(cell);
      found ??= text;
      return text && (text === found || program.names?.[field]) ? [text] : [];
    });
    return found;
  }
  const isSet = (field: Field) => all(field, (cell) => (isYes(cell) === undefined ? [] : [`${isYes(cell)}`]));
  const tagIf = (field: Field, tag: string) => (isSet(field).includes("true") ? [tag] : []);
  const { tagSeparator = /[,;|]/, folderSeparator, builtIn = {}, markers, dateOrder } = program;
  const asTag = (name: string) => (Object.hasOwn(builtIn, name) ? (builtIn[name] ?? "") : name);
  function asState(state: string): string[] {
    if (/^archived?$/i.test(state)) return ["archive"];
    return hasOwnStates || state === "unread" || Object.hasOwn(builtIn, state) ? [asTag(state)] : [];
  }

  const read = {
    ...{ row, dateOrder, url: first("url") ?? "", title: first("title"), date: first("date") },
    ...{ fileName: first("fileName"), slug: first("slug") },
    tagsAreEdited: isSet("tagsAreEdited").includes("true"),
    note: [
      ...all("note", textIn),
      ...all("highlights", highlightsIn).map((text) => (markers ? text.replace(markers, "") : text)),
    ].join("\n\n"),
    tags: [
      ...all("tags", (cell) => (typeof cell === "string" ? splitTags(cell, tagSeparator) : tagsIn(cell))),
      ...all("folder", tagsIn).flatMap((name) =>
        (folderSeparator ? splitTags(name, folderSeparator) : [name]).map(asTag),
      ),
      ...all("state", (cell) => textIn(cell).flatMap(asState)),
      ...tagIf("unread", "unread"),
      ...tagIf("archived", "archive"),
      ...tagIf("favorite", "favorite"),
    ],
  };
  const leftOut = cells.flatMap((cell, column) =>
    taken.has(column) || isBlank(cell) ? [] : header[column]?.trim() || `Column ${column + 1}`,
  );
  return { ...read, leftOut: leftOut.length > 0 ? leftOut : undefined };
}
