import { Refusal } from "../../refusal.js";

/** A row as its file gives it. Nothing in it has been checked. */
export type Row = {
  /** The number by which the user finds it. */
  row: number;
  url: string;
  title?: string;
  tags?: string[];
  note?: string;
  date?: string;
  /** In our own exports, the name of an upload, which has no link. */
  fileName?: string;
  /** Why it cannot be taken, if its reader knows already. */
  why?: string;
};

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

/** Refuses the whole file. */
export const unreadable = (cause: string) => new Refusal(400, "unreadable_file", `${cause} Nothing was imported.`);
