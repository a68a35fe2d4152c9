// A link on each line, alone or with its title.
import { HAS_SPACES_IN_PATH } from "../../../trigger/content/link.js";
import { PIECE_LENGTH, type Row, type Rows } from "./row.js";

const BULLET = /^(?:[-*•]|\d+[.)])\s+(?:\[[ x]\]\s+)?/;
const MARKDOWN = /^\[(?<title>[^\]]*)\]\((?<url>\S+)\)$/;
const LINK_FIRST = /^(?<url>https?:\/\/\S+)\s+(?:[-–—|]\s+)?(?<title>.+)$/i;
const LINK_LAST = /^(?<title>.*?)(?: [-–—|]|:)?\s(?<url>https?:\/\/\S+)$/i;
/** Beyond this, a line is no link with a title, and the patterns above would be slow to say so. */
const MAX_SPLIT_LENGTH = 12_000;

function readLine(row: number, line: string): Row {
  const url = line.replace(BULLET, "");
  const isWhole = url.length > MAX_SPLIT_LENGTH || /https?:\/\/\S*\s.*https?:\/\//i.test(url);
  if (isWhole || HAS_SPACES_IN_PATH.test(url)) return { row, url };
  return { row, url, ...(MARKDOWN.exec(url) ?? LINK_FIRST.exec(url) ?? LINK_LAST.exec(url))?.groups };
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
