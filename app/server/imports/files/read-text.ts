import { setImmediate as letOthersRun } from "node:timers/promises";
import { Refusal } from "../../refusal.js";
import { readBookmarks } from "./bookmarks.js";
import { readCsv } from "./csv.js";
import { readJson } from "./json.js";
import { findLayout } from "./layout.js";
import { readList } from "./list.js";
import { MADE_UP_LINK } from "./programs.js";
import { quoted, type Row, type Rows, unreadable } from "./row.js";

export const MAX_ROWS = 200_000;

/** Text copied from a chat or a README, without the fence around it. Every line keeps its number. */
function unfenced(text: string): string {
  if (!text.startsWith("```")) return text;
  return text
    .replace(/^.*/, "")
    .trimEnd()
    .replace(/\n```$/, "");
}

/** Lines of comment, which JSON does not allow and scripts write all the same. A Markdown heading looks like one too. */
const COMMENTS = /^(?:\s*(?:(?:\/\/|#)[^\n]*\n|\/\*(?:[^*]|\*(?!\/))*\*\/))+/;
/** Unlike the test for JSON that comes first in a file, this takes no list of tasks or of Markdown links. */
const JSON_AFTER_COMMENTS = /^\s*(\{\s*"|\[\s*(\{|"https?:\S*"\s*[,\]]))/;

/** The content decides the format, because names such as "export" or "bookmarks.txt" say little. */
function readerOf(text: string, fileName: string): Rows {
  const opening = text.slice(0, 4096).trimStart();
  if (/^<(!|[a-z][a-z\d]*[\s>])|^<\?xml.*?<(!doctype|html)\b/is.test(opening)) return readBookmarks(text);
  if (opening.startsWith("<?xml")) throw unreadable("The file is XML, not bookmarks, CSV, JSON or a list of links.");
  if (/^(\{\s*["}]|\[\s*[{"\]])/.test(opening)) return readJson(text);
  const [comments] = COMMENTS.exec(text.slice(0, 4096)) ?? [];
  const uncommented = text.slice(comments?.length);
  if (comments && JSON_AFTER_COMMENTS.test(uncommented.slice(0, 4096))) return readJson(uncommented);

  // Excel shows no row for this line.
  const [declaration = "", separator] = /^"?sep=([^\s"]|\t)"?[,;\t]*\n/i.exec(text) ?? [];
  const rest = text.slice(declaration.length);
  const layout = findLayout(rest, fileName, separator);
  return layout ? readCsv(rest, layout) : readList(rest);
}

export function expectWithinLimit(rows: number): void {
  if (rows <= MAX_ROWS) return;
  const limit = MAX_ROWS.toLocaleString("en");
  throw new Refusal(413, "too_large", `The file has more than the limit of ${limit} rows. Import it in parts.`);
}

/** Such links also come in the exports of programs that have imported them. */
function asMadeUp(row: Row): Row {
  const why = "is a newsletter or an upload, and its link was made up by Omnivore. Add its saved copy as a file.";
  return { ...row, why: `${quoted(row.title || row.url)} ${why}` };
}

/** The rows of a text in any format. */
export async function readText(text: string, fileName: string): Promise<Row[]> {
  const rows: Row[] = [];
  for (const some of readerOf(unfenced(text), fileName)) {
    expectWithinLimit(rows.length + some.length);
    for (const row of some) rows.push(MADE_UP_LINK.test(row.url) ? asMadeUp(row) : row);
    await letOthersRun();
  }
  return rows;
}
