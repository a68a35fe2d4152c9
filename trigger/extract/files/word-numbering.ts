// A Word file does not hold the numbers of its lists and headings, only the rules by which they are counted.
import { attributeOf, elementsIn, find, type Xml } from "./word-xml.js";

/** `value` is set if a list in HTML would show just this label for it. */
export type ParagraphNumber = { label: string; value?: number };

const LEVELS = 9;
/** Bounds a chain of styles that are based on each other, which a damaged file may close into a ring. */
const MOST_STYLES = 20;
const ROMAN = { m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40, x: 10, ix: 9, v: 5, iv: 4, i: 1 };
const LARGEST_IN_LETTERS = 3999;
const LONGEST_PATTERN = 100;

function roman(count: number): string {
  const [numeral, worth] = Object.entries(ROMAN).find(([, worth]) => worth <= count) ?? [];
  return numeral && worth ? numeral + roman(count - worth) : "";
}

/** A count in one of Word's formats. Those of other scripts, and numbers in words, are given in digits. */
function formatted(count: number, format = "decimal"): string {
  if (format === "none") return "";
  if (format === "decimalZero") return String(count).padStart(2, "0");
  const [, size, kind] = /^(lower|upper)(Letter|Roman)$/.exec(format) ?? [];
  if (!kind || count < 1 || count > LARGEST_IN_LETTERS) return String(count);
  // After z come aa, bb and so on.
  const letters =
    kind === "Roman" ? roman(count) : String.fromCharCode(97 + ((count - 1) % 26)).repeat(Math.ceil(count / 26));
  return size === "upper" ? letters.toUpperCase() : letters;
}

const byAttribute = (elements: Xml[], name: string) => new Map(elements.map((one) => [attributeOf(one, name), one]));
const settingOf = (parent: Xml | undefined, ...path: string[]) => attributeOf(find(parent, ...path));

/** Counts a document's paragraphs. They must be given to `next` in order. */
export class Numbering {
  readonly #styles: Map<string | undefined, Xml>;
  readonly #lists: Map<string | undefined, Xml>;
  readonly #definitions: Map<string | undefined, Xml>;
  /** The last count on each level. Lists that share a definition go on from each other, unless one sets a new start. */
  readonly #counts = new Map<Xml, (number | undefined)[]>();
  readonly #usedStarts = new Set<Xml>();

  constructor(numbering: Xml | undefined, styles: Xml | undefined) {
    this.#styles = byAttribute(elementsIn(styles, "style"), "styleId");
    this.#lists = byAttribute(elementsIn(numbering, "num"), "numId");
    this.#definitions = byAttribute(elementsIn(numbering, "abstractNum"), "abstractNumId");
  }

  /** The number of the paragraph with these properties. Undefined if it has none, or a bullet. */
  next(properties: Xml | undefined): ParagraphNumber | undefined {
    const list = this.#lists.get(this.#inherited(properties, "numId"));
    const definition = this.#definitionOf(list);
    if (!definition) return undefined;
    const overrides = byAttribute(elementsIn(list, "lvlOverride"), "ilvl");
    const own = byAttribute(elementsIn(definition, "lvl"), "ilvl");
    const levels = Array.from({ length: LEVELS }, (_, at) => find(overrides.get(`${at}`), "lvl") ?? own.get(`${at}`));

    // A heading's style often names only the list, whose level then names the style.
    const style = settingOf(properties, "pStyle");
    const ofStyle = levels.findIndex((level) => style && settingOf(level, "pStyle") === style);
    const depth = Number(this.#inherited(properties, "ilvl") ?? Math.max(0, ofStyle));
    const level = levels[depth];
    if (!level) return undefined;

    const startAt = (at: number) => Number(settingOf(levels[at], "start") ?? 1) || 0;
    const last = this.#counts.get(definition) ?? [];
    const newStart = find(overrides.get(`${depth}`), "startOverride");
    const isNewStart = newStart && !this.#usedStarts.has(newStart);
    if (newStart) this.#usedStarts.add(newStart);
    const count = isNewStart ? Number(attributeOf(newStart)) || 0 : (last[depth] ?? startAt(depth) - 1) + 1;
    const counts = levels.map((other, at) => {
      if (at <= depth) return at === depth ? count : (last[at] ?? startAt(at));
      return settingOf(other, "lvlRestart") === "0" ? last[at] : undefined;
    });
    this.#counts.set(definition, counts);
    if (settingOf(level, "numFmt") === "bullet") return undefined;

    const labelAt = (at: number) =>
      (settingOf(levels[at], "lvlText") ?? `%${at + 1}.`).slice(0, LONGEST_PATTERN).replace(/%([1-9])/g, (_, place) => {
        const format = find(levels[at], "isLgl") ? "decimal" : settingOf(levels[place - 1], "numFmt");
        return formatted(counts[place - 1] ?? 0, format);
      });
    const isPlain = counts.slice(0, depth + 1).every((each, at) => labelAt(at) === `${each}.`);
    return { label: labelAt(depth), value: isPlain ? count : undefined };
  }

  /** A setting of the paragraph's numbering: its own, or that of its style or of one on which that is based. */
  #inherited(properties: Xml | undefined, name: string): string | undefined {
    let value = settingOf(properties, "numPr", name);
    let style = this.#styles.get(settingOf(properties, "pStyle") ?? "");
    for (let steps = 0; value === undefined && style && steps < MOST_STYLES; steps++) {
      value = settingOf(style, "pPr", "numPr", name);
      style = this.#styles.get(settingOf(style, "basedOn") ?? "");
    }
    return value;
  }

  #definitionOf(list: Xml | undefined): Xml | undefined {
    const of = (one: Xml | undefined) => one && this.#definitions.get(settingOf(one, "abstractNumId"));
    // A definition may only point to a style, which points to the list that has the real one.
    const linked = this.#styles.get(settingOf(of(list), "numStyleLink") ?? "");
    return of(linked ? this.#lists.get(settingOf(linked, "pPr", "numPr", "numId")) : list);
  }
}
