// What `/add?…` was opened with, by a bookmarklet, a share sheet or an address typed by hand.
import { HAS_SPACES_IN_PATH } from "../../contract/rules.js";
import { linksIn } from "./links-in.js";

export type SharedLink = Record<"url" | "title" | "tags" | "note", string>;

const OWN_PARAMETER = /^(url|text|title|tags)=/;
/** Some encoders leave ":" and "/" alone, but none leaves the "?". */
const UNENCODED = /^url=(?:https?:\/\/(?![^?]*%3F)|[\w.-]+\/[^?]*\?)/i;
/** The browser writes the spaces after such a link as it writes those within one. A search's terms are within. */
const WORDS_AFTER = /(?<![?&](?:q|query|search)=[^&#]*)%20[^/&=]*$/;

/** The one link in the text, and the words around it. Any other text is left whole, for the server to judge. */
export function splitLink(text: string): { url: string; words: string } {
  const [url, another] = linksIn(text);
  if (!url || another) return { url: text.trim(), words: "" };
  // The link goes with the brackets and the punctuation that touch it.
  const [before = "", after = ""] = text.split(url);
  return { url, words: `${before.replace(/[(<"“]$/, "").trim()} ${after.replace(/^[^\s\p{L}]+/u, "").trim()}`.trim() };
}

/** A link that was not encoded has spilled its parameters and its fragment into our own address. */
function unencodedLink(search: string, hash: string): string | undefined {
  const parts = search.replace(/^\?/, "").split("&");
  const start = parts.findIndex((part) => UNENCODED.test(part));
  const [first, ...later] = start === -1 ? [] : parts.slice(start);
  if (!first) return undefined;
  // After the link's own "?", a `title=` may be the link's or ours. It is used as both, since a link breaks without
  // one of its parameters and seldom with one too many.
  const isLinks = (part: string) => first.includes("?") || !OWN_PARAMETER.test(part);
  const link = [first.slice("url=".length), ...later.filter(isLinks)].join("&") + hash;
  const withWords = link.replace(WORDS_AFTER, (words) => new URLSearchParams(`words=${words}`).get("words") ?? "");
  return HAS_SPACES_IN_PATH.test(withWords) ? link : withWords;
}

export function readSharedLink(search: string, hash = ""): SharedLink {
  const { url = "", text = "", title = "", tags = "" } = Object.fromEntries(new URLSearchParams(search));
  const given = unencodedLink(search, hash) ?? url;
  // A phone's share sheet often gives no `url`, and a sentence with the link in it.
  const link = /^https?:\S+$/i.test(given) ? { url: given, words: "" } : splitLink(given || text);
  const words = [link.words, given && text !== given ? text : ""].filter((said) => said && said !== title);
  return { url: link.url, title, tags, note: words.join("\n") };
}
