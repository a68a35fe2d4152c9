// A link on each line, alone or with its title.
import { HAS_SPACES_IN_PATH } from "../../../trigger/content/link.js";
import { PIECE_LENGTH, type Row, type Rows } from "./row.js";

const BULLET = /^(?:[-*•]|\d+[.)])\s+(?:\[[ x]\]\s+)?/;
/** A Markdown link, perhaps in bold, and the remark after it. */
const MARKDOWN =
  /^[*_]{0,2}\[(?<title>(?:[^[\]]|\[[^[\]]*\])*)\]\((?<url>(?:[^\s()]|\([^\s()]*\))+)(?: "[^"]*")?\)[*_]{0,2}\s*(?:[-–—|:,.]\s*)?(?<note>.*)$/;
const LINK_FIRST = /^(?<url>https?:\/\/\S+)\s+(?:[-–—|]\s+)?(?<title>.+)$/i;
const LINK_LAST = /^(?<title>.*?)(?: [-–—|]|:)?\s(?<url>https?:\/\/\S+)$/i;
/** Beyond this, a line is no link with a title, and the patterns above would be slow to say so. */
const MAX_SPLIT_LENGTH = 12_000;

function readLine(row: number, line: string): Row {
  const url = line.replace(BULLET, "");
  if (url.length > MAX_SPLIT_LENGTH || HAS_SPACES_IN_PATH.test(url)) return { row, url };
  const hasSeveral = /https?:\/\/\S*\s.*https?:\/\//i.test(url);
  const parts = MARKDOWN.exec(url) ?? (hasSeveral ? null : (LINK_FIRST.exec(url) ?? LINK_LAST.exec(url)));
  return { row, url, ...parts?.groups };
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
