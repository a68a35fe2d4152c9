// Our own JSON export, or a bare array of links or of objects like its items.
import { JSONParser } from "@streamparser/json";
import { type Columns, columnsNamed, rowOf } from "./fields.js";
import { piecesOf, type Row, type Rows, unreadable } from "./row.js";

const cellOf = (value: unknown) => (typeof value === "string" ? value : value === null ? "" : JSON.stringify(value));

export function* readJson(text: string): Rows {
  const isArray = /^\s*\[/.test(text);
  const parser = new JSONParser({ paths: [isArray ? "$.*" : "$.items.*"], keepStack: false });
  const rows: Row[] = [];
  let count = 0;
  let layout: { keys: string; columns: Columns } | undefined;

  parser.onValue = ({ value }) => {
    const item = typeof value === "object" && value !== null ? value : { url: value };
    const keys = Object.keys(item);
    // An item's status says how its processing went, and not whether it has been read.
    if (layout?.keys !== keys.join()) layout = { keys: keys.join(), columns: { ...columnsNamed(keys), state: [] } };
    rows.push(rowOf(++count, Object.values(item).map(cellOf), layout.columns));
  };

  for (const piece of piecesOf(text)) {
    try {
      parser.write(piece);
    } catch (error) {
      throw unreadable(`The file is not valid JSON after its first ${count} items: ${(error as Error).message}.`);
    }
    yield rows.splice(0);
  }
  if (!parser.isEnded) throw unreadable(`The JSON is cut short after its first ${count} items.`);
  if (count === 0 && !isArray && !/"items"\s*:\s*\[/.test(text))
    throw unreadable('The JSON has no "items". From a browser, export the bookmarks as HTML.');
}
