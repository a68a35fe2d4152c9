import { Parser } from "htmlparser2";

/** Every tag that is opened is also closed. */
type Reader = {
  open(tag: string, attributes: Record<string, string>): void;
  close(tag: string): void;
  text(text: string): void;
  hasEnough?(): boolean;
};

// The parser's cost for each tag grows with the depth, and so does that of every walk over the tree.
const MAX_DEPTH = 400;
const CHUNK_LENGTH = 2048;

/** Reads tags and text in linear time, whatever the markup. Returns what was left when the reader had enough. */
export function readMarkup(markup: string, reader: Reader): string {
  let depth = 0;
  // A text can arrive in millions of pieces, and a string built by appending would hold on to each.
  let pieces: string[] = [];
  const flush = () => {
    if (pieces.length === 0) return;
    reader.text(pieces.join(""));
    pieces = [];
  };
  const parser = new Parser({
    onopentag(tag, attributes) {
      flush();
      depth++;
      reader.open(tag, attributes);
    },
    onclosetag(tag) {
      flush();
      depth--;
      reader.close(tag);
    },
    ontext(text) {
      if (pieces.push(text) === CHUNK_LENGTH) flush();
    },
  });

  let start = 0;
  while (start < markup.length && !reader.hasEnough?.()) {
    const nextTag = markup.indexOf("<", start + CHUNK_LENGTH);
    const end = nextTag < 0 ? markup.length : nextTag;
    parser.write(markup.slice(start, end));
    start = end;
    if (depth > MAX_DEPTH) {
      // Closing everything keeps the rest of the text, and loses only its nesting.
      parser.end();
      parser.reset();
    }
  }
  parser.end();
  flush();
  return markup.slice(start);
}
