import { type Html, parseHtml, textOf, withTag } from "./html.js";
import { line } from "./values.js";

export type Thing = Record<string, unknown>;

const isThing = (value: unknown): value is Thing =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** In JSON-LD, any property may hold one value or several. */
export const each = (value: unknown): unknown[] => (Array.isArray(value) ? value : value == null ? [] : [value]);

export const thingsIn = (value: unknown): Thing[] => each(value).filter(isThing);

export function isA(thing: Thing, type: RegExp): boolean {
  return each(thing["@type"]).some((name) => typeof name === "string" && type.test(name.replace(/^.*[/:]/s, "")));
}

/** The things that a page's JSON-LD is about, without those that it only mentions, such as the entries of a list. */
export function linkedThings(html: Html): Thing[] {
  return withTag(html, "script")
    .filter(({ attributes }) => /ld\+json/i.test(attributes.type ?? ""))
    .flatMap(({ source }) => thingsIn(parse(source)))
    .flatMap((thing) => [thing, ...thingsIn(thing["@graph"])])
    .flatMap((thing) => [thing, ...thingsIn(thing.mainEntity)])
    .slice(0, 500);
}

function parse(source: string): unknown {
  if (source.length > 2_000_000) return null;
  try {
    // Templates leave CDATA markers around the JSON and raw line breaks inside its strings.
    return JSON.parse(
      source
        .replace(/<!\[CDATA\[|\]\]>/g, "")
        .replace(/\p{Cc}/gu, " ")
        .replace(/^[^[{]+|(?<=[\]}])[^\]}]+$/g, ""),
    );
  } catch {
    return null;
  }
}

/** A text property. Templates write tags and entities into these as they would into HTML. */
export function textValue(value: unknown, maxLength = 500): string | null {
  const [first] = each(value);
  const text = line(isThing(first) ? first["@value"] : first, maxLength * 4);
  return line(text && /&#?\w+;|<\/\w|<br/.test(text) ? textOf(parseHtml(text).root) : text, maxLength);
}

/** One property of each value, whether that is a thing, a reference to a thing, or just the text itself. */
export function propertyOfEach(value: unknown, property: string, things: Thing[]): unknown[] {
  return each(value)
    .slice(0, 50)
    .map((entry) => {
      if (!isThing(entry)) return entry;
      const id = entry["@id"];
      return (
        entry[property] ?? (id ? things.find((other) => other["@id"] === id && other[property])?.[property] : null)
      );
    });
}

/** The whole text of an article, a recipe or a forum's question. It may hold tags. */
export function bodyOf(thing: Thing): string | null {
  const steps = each(thing.recipeInstructions).flatMap((step) =>
    isThing(step) && step.itemListElement ? each(step.itemListElement) : [step],
  );
  const recipe = [...each(thing.recipeIngredient), ...propertyOfEach(steps, "text", [])];
  const parts = recipe.length > 0 ? recipe : [thing.articleBody ?? thing.text];
  return (
    parts
      .filter((part) => typeof part === "string")
      .join("\n")
      .trim() || null
  );
}
