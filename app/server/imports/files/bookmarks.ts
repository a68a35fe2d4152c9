// Browsers' bookmark files, and the HTML exports of Pocket and Instapaper.
import { type Handler, Parser } from "htmlparser2";
import { tagOfFolder } from "../../../../db/content/tags.js";
import { withoutMarkup } from "./markup.js";
import { cautionsOn, lineCounter, piecesOf, type Row, type Rows, unreadable } from "./row.js";
import { splitTags } from "./values.js";

const MAX_DEPTH = 100;
const CUT_SHORT = "The file ends in the middle of this link.";
/** The tags for the built-in lists of Pocket and Instapaper. */
const HEADINGS = new Map([
  ["Unread", "unread"],
  ["Read Archive", "archive"],
  ["Archive", "archive"],
  ["Starred", "favorite"],
]);
/** linkding keeps an item's archived state in a tag, and its notes inside the description. */
const LINKDING = { archived: /^linkding:(bookmarks\.)?archived$/, notes: /\[\/?linkding-notes\]/g };

const unclosedQuote = (line: number) =>
  unreadable(`A tag or a quotation mark on line ${line} is never closed, which hides the links after it.`);

/** These files leave most tags unclosed. Nesting them all would make each slower to read than the last. */
class FlatParser extends Parser {
  protected override isVoidElement = (name: string) => !/^(a|dl|h[1-3])$/.test(name);
}

type Attributes = Record<string, string>;

class BookmarkReader implements Partial<Handler> {
  readonly parser = new FlatParser(this);
  /** The links so far. The last may yet get its title and its note. */
  readonly rows: Row[] = [];
  /** The line of a tag that has begun and not ended. */
  unfinishedTagLine?: number;
  readonly #text: string;
  readonly #lineAt: (index: number) => number;
  /** The name of each open `<DL>`. */
  readonly #folders: string[] = [];
  #nextFolder = "";
  /** The last `<H1>`. It is a folder to links in an `<LI>`, and only the file's title to those in a `<DT>`. */
  #heading = "";
  #isInListItem = false;
  #depth = 0;
  /** The link that a `<DD>` would describe. */
  #link?: Row;
  #onText?: (text: string) => void;
  /** An `<A>` that is open within a description, and is only part of its text. */
  #mention?: { href: string; text: string };

  constructor(text: string) {
    this.#text = text;
    this.#lineAt = lineCounter(text);
  }

  onopentagname(): void {
    this.unfinishedTagLine = this.#lineAt(this.parser.startIndex);
  }

  onopentag(name: string, attributes: Attributes): void {
    this.unfinishedTagLine = undefined;
    const line = this.#lineAt(this.parser.startIndex);
    const tag = this.#text.slice(this.parser.startIndex, this.parser.endIndex);
    if (/(\n|<\/a>)\s*<(dt|li)>\s*<(a|h3)\b/i.test(tag)) throw unclosedQuote(line);
    if (/^(a|dl|h[1-3])$/.test(name) && ++this.#depth > MAX_DEPTH)
      throw unreadable(`By line ${line}, more than ${MAX_DEPTH} folders or links are left open.`);

    const isMention = name === "a" && this.#link?.note !== undefined && attributes.add_date === undefined;
    if (isMention) this.#mention = { href: attributes.href ?? "", text: "" };
    else if (name === "a") this.#openLink(line, attributes);
    else if (name === "dd" || (name === "blockquote" && !this.#onText)) this.#openNote();
    else if (/^(br|p|blockquote)$/.test(name)) this.#onText?.("\n");
    else if (/^(dl|dt|li|h[1-3])$/.test(name)) this.#openBlock(name, attributes);
  }

  ontext(text: string): void {
    this.#onText?.(text);
    if (this.#mention) this.#mention.text += text;
  }

  onclosetag(name: string): void {
    if (!/^(a|dl|h[1-3])$/.test(name)) return;
    this.#depth--;
    if (name === "a" && this.#mention) {
      const { href, text } = this.#mention;
      if (!text.includes(href)) this.#onText?.(` (${href})`);
      this.#mention = undefined;
      return;
    }
    this.#onText = undefined;
    if (name === "dl") this.#folders.pop();
    if (name !== "a") this.#link = undefined;
  }

  #openBlock(name: string, attributes: Attributes): void {
    this.#link = this.#onText = this.#mention = undefined;
    if (name === "dl") this.#folders.push(this.#nextFolder);
    else if (name === "dt" || name === "li") this.#isInListItem = name === "li";
    this.#nextFolder = "";

    // The toolbar and "Other bookmarks" are the browser's own, and would tag nearly everything.
    const isOwnFolder = !attributes.personal_toolbar_folder && !attributes.unfiled_bookmarks_folder;
    if (name === "h3" && isOwnFolder) this.#onText = (text) => (this.#nextFolder += text);
    if (name !== "h1") return;
    this.#heading = "";
    this.#onText = (text) => (this.#heading += text);
  }

  #openLink(line: number, attributes: Attributes): void {
    const { href, "data-file": fileName, "data-tags": exactTags, tags = "" } = attributes;
    if (href === undefined && fileName === undefined) return;
    const heading = this.#isInListItem ? this.#heading.trim() : "";
    const builtIn = HEADINGS.get(heading);
    const folders = builtIn ? this.#folders : [...this.#folders, heading];
    const named = splitTags(exactTags ?? tags, ",");
    const isOwnExport = "data-saved" in attributes;
    const link = {
      row: line,
      url: href ?? "",
      fileName,
      title: "",
      // Scuttle writes it here, and others in a `<DD>`.
      note: attributes.description || attributes.notes || undefined,
      isOwnExport,
      tagsAreEdited: attributes["data-tags-are-edited"] === "true",
      date: attributes["data-saved"] ?? attributes.add_date ?? attributes.time_added,
      ownDate: attributes["data-own-date"],
      tags: [...named, ...folders.map(tagOfFolder)],
      cautions: isOwnExport ? undefined : cautionsOn(named, folders),
    };
    if (builtIn) link.tags.push(builtIn);
    if (attributes.toread === "1") link.tags.push("unread");
    if (attributes["data-important"] === "true") link.tags.push("favorite");
    this.rows.push(link);
    this.#link = link;
    this.#onText = (text) => (link.title += text);
  }

  #openNote(): void {
    const link = this.#link;
    if (link) link.note = link.note ? `${link.note}\n` : "";
    this.#onText = link && ((text) => (link.note += text));
  }
}

const withoutMarkers = ({ note, tags, ...row }: Row): Row => ({
  ...row,
  // Pinboard escapes a note's own tags, so they are still there once the file has been parsed.
  note: note && (row.isOwnExport ? note : withoutMarkup(note.replace(LINKDING.notes, "\n\n"))),
  tags: tags?.map((tag) => tag.replace(LINKDING.archived, "archive")),
});

export function* readBookmarks(whole: string): Rows {
  // The parser would take the bare start of a last tag for text.
  const text = whole.replace(/<\/?$/, "");
  // Left to the parser, a link that breaks off would vanish, or keep half of its title.
  const lastTag = text.lastIndexOf("<");
  const isCutShort = /^<a\s/i.test(text.slice(lastTag, lastTag + 3));
  const reader = new BookmarkReader(text);
  for (const piece of piecesOf(isCutShort ? text.slice(0, lastTag) : text)) {
    reader.parser.write(piece);
    yield reader.rows.splice(0, reader.rows.length - 1).map(withoutMarkers);
  }
  reader.parser.end();
  if (reader.unfinishedTagLine) throw unclosedQuote(reader.unfinishedTagLine);
  yield reader.rows.map(withoutMarkers);
  if (isCutShort) yield [{ row: lineCounter(text)(lastTag), url: "", why: CUT_SHORT }];
}
