// A small picture can stand for a word: a tick in a table of prices, or a button's sign in the middle of a sentence.
import {
  BLOCKS,
  childrenOf,
  type Element,
  type Html,
  labelOf,
  lineage,
  oneLine,
  replaceWithText,
  withTag,
} from "./html.js";
import { isIcon } from "./pictures.js";
import { isForScreenReaders } from "./suspects.js";

/** A longer label describes a picture, and is not a word that it stands for. */
const LONGEST_LABEL = 60;

const isCell = ({ tag, attributes }: Element) => tag === "td" || tag === "th" || attributes.role === "cell";

/** Puts its label in the place of each icon that is part of a table or a text. */
export function spellIcons(html: Html): void {
  const cells = withTag(html, "td", "th");
  for (const cell of cells) showWordsForScreenReaders(cell);
  for (const icon of withTag(html, "img", "svg", "input", "i", "span")) {
    const label = wordsFor(icon);
    if (!label || label.length > LONGEST_LABEL) continue;
    const above = lineage(icon.parent);
    const at = above.findIndex((element) => isCell(element) || BLOCKS.has(element.tag));
    const block = above[at];
    // In a link or a button, an icon is something to click.
    if (!block || above.slice(0, at).some(({ tag }) => tag === "a" || tag === "button")) continue;
    const text = labelOf(block);
    const isContent = isCell(block) || block.tag === "dd" || (text !== "" && /^(p|li)$/.test(block.tag));
    // A flag beside its country's name adds nothing, but "No" is not said by "Not on Sundays".
    const isRepeat = ` ${text.toLowerCase()} `.includes(` ${label.toLowerCase()} `);
    if (isContent && !isRepeat) replaceWithText(icon, ` ${label} `);
  }
  for (const cell of cells) showTickOrCross(cell);
}

function wordsFor(element: Element): string {
  const { tag, attributes } = element;
  if (attributes["aria-hidden"] === "true" && !attributes.title) return "";
  if (tag === "input") {
    // One that cannot be changed states a fact, as in a list of tasks. Any other is part of a form.
    if (attributes.type !== "checkbox" || attributes.disabled === undefined) return "";
    return attributes.checked === undefined ? "☐" : "☒";
  }
  const title = tag === "svg" ? childrenOf(element).find((child) => child.tag === "title") : undefined;
  const label = attributes.alt || attributes["aria-label"] || attributes.title || (title && labelOf(title));
  if (!label) return "";
  const isWordless = tag === "img" ? isIcon(element) : tag === "svg" || element.children.length === 0;
  return isWordless ? oneLine(label) : "";
}

/** Elsewhere such words repeat what is shown. In a cell that has no others, they are what its icon means. */
function showWordsForScreenReaders(cell: Element): void {
  const children = childrenOf(cell).slice(0, 3);
  const words = [...children, ...children.flatMap(childrenOf)].find(isForScreenReaders);
  if (words && labelOf(words) === labelOf(cell)) cell.children = [labelOf(words)];
}

/** What icon sets call the two, as in "fa-check", "bi-x-circle" and "#icon-close". A size such as "space-x-2" is no cross. */
const SIGNS = {
  "✓": /(^|[\s#_-])(check|checkmark|tick)(?![a-z])/i,
  "✗": /(^|[\s#_-])(cross|times|xmark|close|x(?!-(?!circle|square|mark|lg)))(?![a-z\d])/i,
};

/** A cell that holds only an unlabelled icon would be empty, and a tick would read the same as a cross. */
function showTickOrCross(cell: Element): void {
  const [outer, second] = childrenOf(cell);
  if (!outer || second || labelOf(cell)) return;
  const [inner] = childrenOf(outer);
  const parts = [outer, inner, inner && childrenOf(inner)[0]].flatMap((part) => part ?? []);
  // A picture is kept as it is, and a link or a field is something to use.
  if (parts.some(({ tag }) => /^(img|a|button|input)$/.test(tag))) return;
  const names = parts.map(({ attributes: has }) =>
    [has.class, has["data-icon"], has.href, has["xlink:href"]].join(" "),
  );
  const [sign] = Object.entries(SIGNS).find(([, name]) => name.test(names.join(" "))) ?? [];
  if (sign) cell.children = [sign];
}
