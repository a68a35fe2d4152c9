import type { DateOrder } from "../../../../db/content/dates.js";
import type { Remark } from "../../../../db/content/schema/imports.js";
import { effectOf, isStateTag, tagOfFolder } from "../../../../db/content/tags.js";
import { cleanText } from "../../../../db/text.js";
import { Refusal } from "../../refusal.js";

export type ImportFile = { name: string; bytes: Buffer };

/** A row as its file gives it. Nothing in it has been checked. */
export type Row = {
  /** The number by which the user finds it. */
  row: number;
  /** Its file within a zip. */
  file?: string;
  url: string;
  title?: string;
  tags?: string[];
  note?: string;
  /** When it was saved. */
  date?: string;
  ownDate?: string;
  /** How its program writes dates. */
  dateOrder?: DateOrder;
  /** Its tags are the automatic ones too. */
  isOwnExport?: boolean;
  /** In our own exports: the user has chosen the tags, so no automatic one may be added. */
  tagsAreEdited?: boolean;
  /** What its other files are called in a zip. */
  slug?: string;
  /** The columns in which it has a value that was not understood. */
  leftOut?: string[];
  /** What the user must be told once for the whole file, at the first row that it concerns. */
  cautions?: string[];
  /** In our own exports, the name of an upload, which has no link. */
  fileName?: string;
  /** Why it cannot be taken, if its reader knows already. */
  why?: string;
};

/** All that a file holds. The warnings are about the file as a whole. */
export type Reading = { rows: Row[]; encoding: string; warnings: Remark[] };

/** A file's rows, a few at a time, so that the server can answer other requests in between. */
export type Rows = Iterable<Row[]>;

export const PIECE_LENGTH = 128 * 1024;

/** The text in pieces, none of which ends in the middle of a character or of a CRLF. */
export function* piecesOf(text: string): Generator<string> {
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = start + PIECE_LENGTH;
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff || text[end] === "\n") end++;
    yield text.slice(start, end);
  }
}

/** Gives the line of each place in the text. Places must be asked for in order. */
export function lineCounter(text: string): (index: number) => number {
  let line = 1;
  let lineEnd = text.indexOf("\n");
  return (index) => {
    for (; lineEnd !== -1 && lineEnd < index; lineEnd = text.indexOf("\n", lineEnd + 1)) line++;
    return line;
  };
}

/** Something from the file, fit to stand in a message. */
export const quoted = (text: string) => `"${cleanText(text.length > 60 ? `${text.slice(0, 60)}…` : text)}"`;

const MOST_LISTED = 50;

export function listed(names: string[]): string {
  const shown = names.slice(0, MOST_LISTED).map(quoted).join(", ");
  return names.length > MOST_LISTED ? `${shown} and ${names.length - MOST_LISTED} more` : shown;
}

/** The star and the archive are tags here, so a tag or a folder from elsewhere can have the name of one by chance. */
export function cautionsOn(tags: string[], folders: string[]): string[] {
  const amongStates = (names: string[]) => names.map((name) => name.trim()).filter(isStateTag);
  return [
    ...amongStates(tags).map((tag) => `The tag ${quoted(tag)} ${effectOf(tag)} every item that has it.`),
    ...amongStates(folders).map(
      (name) =>
        `The folder ${quoted(name)} gives the tag ${quoted(tagOfFolder(name))}, because its bare name ${effectOf(name)} an item.`,
    ),
  ];
}

/** Refuses the whole file. */
export const unreadable = (cause: string) => new Refusal(400, "unreadable_file", `${cause} Nothing was imported.`);
