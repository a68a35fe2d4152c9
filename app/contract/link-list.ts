// Whether a file is for an import or is itself to be saved. The dashboard and the command line both ask.
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** A saved web page has links too, which nobody chose to save. */
export const BOOKMARKS = /NETSCAPE-Bookmark-file|<title>(Pocket|Instapaper)\W+Export/i;

const OPENING_BYTES = 32 * 1024;
const HAS_LINK = /https?:\/\/|\bwww\.|^[\w-]+(\.[\w-]+)*\.[a-z]{2,}(\/\S*)?$/i;
/** A list's headings, and the lines under them. */
const NO_ENTRY = /^(#|[=-]*$)|:$/;

/** Exports are known by their names. Text, Markdown and HTML are lists if they open with little else than links. */
export async function isListOfLinks(file: File): Promise<boolean> {
  if (file.name === "Bookmarks" || /\.(csv|tsv|json|zip)$/i.test(file.name)) return true;
  if (!/\.(txt|md|html?)$/i.test(file.name)) return false;
  const opening = legacyHookDecode(new Uint8Array(await file.slice(0, OPENING_BYTES).arrayBuffer()));
  if (/\.html?$/i.test(file.name))
    return BOOKMARKS.test(opening) || (file.size <= OPENING_BYTES && isAllLinks(opening));

  const entries = opening
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter((line) => !NO_ENTRY.test(line));
  const links = entries.filter((line) => HAS_LINK.test(line)).length;
  return links > 0 && links >= entries.length / 2;
}

function isAllLinks(html: string): boolean {
  const lettersIn = (markup: string) => markup.replace(/<[^<>]*>|\s/g, "").length;
  const links = html.match(/<a\s[^<>]*https?:[^<>]*>[^<]*/gi) ?? [];
  return lettersIn(links.join("")) > lettersIn(html) / 2;
}
