// An array of links or of objects that describe them, by itself or inside a program's document.
import { JSONParser } from "@streamparser/json";
import { type Columns, columnsNamed, rowOf } from "./fields.js";
import { linksOf } from "./json-documents.js";
import { piecesOf, type Row, type Rows, unreadable } from "./row.js";
import { isObject } from "./values.js";

const ROWS_AT_A_TIME = 1000;
/** Optional keys give a file a few sets of columns. One with more than this is not worth remembering. */
const REMEMBERED_COLUMNS = 100;

function* valuesAt(path: string, text: string): Generator<unknown[]> {
  const parser = new JSONParser({ paths: [path], keepStack: false });
  const values: unknown[] = [];
  let count = 0;
  const place = () => (count > 0 ? ` after its first ${count} items` : "");
  parser.onValue = ({ value }) => {
    values.push(value);
    count++;
  };
  for (const piece of piecesOf(text)) {
    try {
      parser.write(piece);
    } catch (error) {
      throw unreadable(`The file is not valid JSON${place()}: ${(error as Error).message}.`);
    }
    yield values.splice(0);
  }
  if (!parser.isEnded) throw unreadable(`The JSON is cut short${place()}.`);
}

/** A bare array and our own export are read an item at a time. Other documents are needed whole. */
function* itemsOf(text: string): Generator<unknown[]> {
  if (/^\s*\[/.test(text)) return yield* valuesAt("$.*", text);
  if (text.startsWith('{"items":[\n')) return yield* valuesAt("$.items.*", text);
  for (const [document] of valuesAt("$", text)) {
    const links = isObject(document) ? linksOf(document) : [];
    do yield links.splice(0, ROWS_AT_A_TIME);
    while (links.length > 0);
  }
}

export function* readJson(text: string): Rows {
  const known = new Map<string, Columns>();
  let count = 0;

  function readItem(value: unknown): Row {
    const item = isObject(value) ? value : { url: value };
    const keys = Object.keys(item);
    const columns = known.get(keys.join()) ?? columnsNamed(keys);
    if (known.size < REMEMBERED_COLUMNS) known.set(keys.join(), columns);
    return rowOf(++count, Object.values(item), columns);
  }
  for (const items of itemsOf(text)) yield items.map(readItem);
}
