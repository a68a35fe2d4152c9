// What one cell or JSON value holds. Each reader gives nothing for a value that it does not understand.

export type JsonObject = Record<string, unknown>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const objectsIn = (value: unknown): JsonObject[] => (Array.isArray(value) ? value.filter(isObject) : []);

export const isBlank = (value: unknown): boolean =>
  typeof value === "object" ? Object.keys(value ?? {}).length === 0 : !String(value ?? "").trim();

export const textIn = (value: unknown): string[] =>
  typeof value === "object" || isBlank(value) ? [] : [String(value).trim()];

/** Yes or no, also as a spreadsheet in another language writes it. */
export function answerIn(value: unknown): boolean[] {
  const [text = ""] = textIn(value);
  if (/^(true|yes|y|x|1|wahr|ja|vrai|oui|verdadero|s[ií])$/i.test(text)) return [true];
  return /^(false|no|n|0|falsch|nein|faux|non|falso)$/i.test(text) ? [false] : [];
}

/** Names, or objects that have one. Pocket's API keeps such objects under their names. */
export function tagsIn(value: unknown): string[] {
  const nameOf = (tag: unknown) => textIn(isObject(tag) ? (tag.name ?? tag.label ?? tag.tag ?? tag.title) : tag);
  if (Array.isArray(value)) return value.flatMap(nameOf);
  const own = nameOf(value);
  return own.length === 0 && isObject(value) ? Object.values(value).filter(isObject).flatMap(nameOf) : own;
}

/** Far more than an item keeps, which the user is told of. It bounds the work on a cell that is all separators. */
const MAX_TAGS_LENGTH = 100_000;

/** One entry of a list as Python prints it, which uses whichever quotation marks the text does not hold. */
const QUOTED = /\s*(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")\s*(?:,|$)/gy;

/** The entries of a list in brackets, as JSON or Python writes one. Undefined for any other text. */
function entriesIn(list: string): string[] | undefined {
  if (!/^\[\s*["'{\]]/.test(list) || !list.endsWith("]")) return undefined;
  try {
    return tagsIn(JSON.parse(list));
  } catch {
    const entries = [...list.slice(1, -1).matchAll(QUOTED)];
    const isWhole = entries.reduce((length, [entry]) => length + entry.length, 2) === list.length;
    return isWhole ? entries.map(([, single, double = ""]) => unescaped(single ?? double)) : undefined;
  }
}

function unescaped(text: string): string {
  return text.replace(/\\(?:x([\da-f]{2})|u([\da-f]{4})|(.))/g, (_, short, long, other) =>
    other ? other.replace(/[nrt]/, " ") : String.fromCharCode(Number.parseInt(short ?? long, 16)),
  );
}

/** A list in brackets, which can hold any tag, or else tags with a separator between them. */
export function splitTags(cell: string, separator: string | RegExp): string[] {
  const tags = cell.slice(0, MAX_TAGS_LENGTH);
  const entries = entriesIn(tags.trim());
  // Never nothing, since an empty list has been understood.
  return entries ? ["", ...entries] : tags.split(separator);
}

/** A highlighted passage as a note shows it. */
export const quotation = (passage: string) => `“${passage.trim()}”`;

/** Each passage, with the user's remark under it. Beside a `quote`, `text` is the remark, and otherwise the passage. */
export function highlightsIn(value: unknown): string[] {
  return [value].flat().flatMap((highlight) => {
    if (!isObject(highlight)) return textIn(highlight);
    const { quote, text, comment, note, annotation } = highlight;
    const [passage, remark] = "quote" in highlight ? [quote, text] : [text];
    const lines = [...textIn(passage).map(quotation), ...[remark, comment, note, annotation].flatMap(textIn)];
    return lines.length > 0 ? lines.join("\n") : [];
  });
}
