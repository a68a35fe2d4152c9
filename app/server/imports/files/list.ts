// A link on each line, alone or with its title.
import { HAS_SPACES_IN_PATH, withoutPunctuation } from "../../../../trigger/extract/link.js";
import { PIECE_LENGTH, type Row, type Rows } from "./row.js";

const BULLET = /^(?:[-*•]|\d+[.)])\s+(?:\[[ x]\]\s+)?/;
/** A Markdown link, perhaps in bold. */
const MARKDOWN =
  /[*_]{0,2}\[(?<title>(?:[^[\]]|\[[^[\]]*\])*)\]\((?<url>(?:[^\s()]|\([^\s()]*\))+)(?: "[^"]*")?\)[*_]{0,2}/;
const BARE_LINK = /[(<*`"“]{0,3}(https?:\/\/\S+)/gi;
/** Beyond this, a line is no link with a title, and the patterns above would be slow to say so. */
const MAX_SPLIT_LENGTH = 12_000;

const withoutSeparators = (words: string) =>
  words
    .replace(/^\s*(?:[-–—|:,.]\s*)?/, "")
    .trimEnd()
    .replace(/(?: [-–—|]|:)$/, "");

/** A link that is alone on its line is taken as it stands. */
function readLine(row: number, line: string): Row {
  const text = line.replace(BULLET, "");
  if (!/\s|\]\(/.test(line) || text.length > MAX_SPLIT_LENGTH || HAS_SPACES_IN_PATH.test(text))
    return { row, url: text };

  const marked = MARKDOWN.exec(text);
  if (marked) {
    const { url = "", title = "" } = marked.groups ?? {};
    // Within a sentence, the link's words are a part of the remark.
    return { row, url, title, note: withoutSeparators(text.replace(marked[0], () => (marked.index > 0 ? title : ""))) };
  }
  const [found, another] = text.matchAll(BARE_LINK);
  if (!found || another) return { row, url: text };
  const title = withoutSeparators(text.replace(found[0], ""));
  return { row, url: withoutPunctuation(found[1] ?? ""), title };
}

export function* readList(text: string): Rows {
  let row = 0;
  for (let start = 0, end = 0; start < text.length; start = end + 1) {
    end = text.indexOf("\n", start + PIECE_LENGTH);
    if (end === -1) end = text.length;
    const lines = text.slice(start, end).split("\n");
    yield lines.flatMap((line, index) => (line.trim() ? readLine(row + index + 1, line.trim()) : []));
    row += lines.length;
  }
}
