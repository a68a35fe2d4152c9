import { mainElement } from "./clutter.js";
import { type Element, HEADINGS, type Html, isInside, labelOf, lineage, tags } from "./html.js";
import { bodyOf, linkedThings } from "./linked-data.js";
import { PLACEHOLDER } from "./notices.js";
import type { Page } from "./page.js";
import { paragraphsOf } from "./paragraphs.js";
import { suspicionsOf } from "./suspects.js";

/** The ids and tags of the elements into which scripts draw a page. */
const MOUNT_POINT =
  /^_*(root|app|next|nuxt|gatsby|main|content|(react|app|vue|ember)[-_]?(root|app|container|mount))$/i;
const EMBEDS = tags("iframe frame video audio embed source");
/** More than a site's name and a slogan. */
const LEAST_SIZE = 60;
const LONGEST_FRAME = 1000;

const isPlaceholder = (text: string) => text.length < 300 && PLACEHOLDER.test(text);
const asksForScripts = (element: Element) =>
  element.tag === "noscript" &&
  !isInside(element, "noscript") &&
  PLACEHOLDER.test(paragraphsOf(element, () => false)[0]?.text.slice(0, 500) ?? "");

/** Whether a page with little text is a shell for scripts, or empty, or neither and just short. */
export function emptiness(page: Page, html: Html): "shell" | "empty" | null {
  const suspicions = suspicionsOf(html);
  const textWithout = (skip: (element: Element) => boolean) =>
    paragraphsOf(html.root, (element) => asksForScripts(element) || skip(element)).filter(
      ({ text }) => !isPlaceholder(text),
    );
  const own = textWithout((element) => /^(overlay|landmark|furniture)$/.test(suspicions[element.index] ?? ""));
  const { elements } = html;
  if (linkedThings(html).some(bodyOf)) return null;
  const hasScripts = elements.some(({ tag, attributes }) => tag === "script" && !attributes.type?.includes("json"));
  const media = elements.filter(
    (element) =>
      (element.tag === "img" || (EMBEDS.has(element.tag) && element.attributes.src)) && !isInside(element, "noscript"),
  );
  const aroundMedia = new Set(media.slice(0, 200).flatMap(lineage));
  const hasNotice = elements.some(asksForScripts);
  const awaitsScripts = (element: Element) => {
    const text = labelOf(element);
    return (!text || isPlaceholder(text)) && (hasNotice || (hasScripts && !aroundMedia.has(element)));
  };

  // Whatever stands around an empty main element is the site's frame, unless it has a headline.
  const main = mainElement(html);
  const hasHeadline = own.some(({ element }) => element.tag === "h1");
  if (main && awaitsScripts(main) && !hasHeadline && page.text.length < LONGEST_FRAME) return "shell";

  const hasSentence = own.some(({ text, element }) => !HEADINGS.has(element.tag) && /[.!?。]$/.test(text));
  if (hasSentence || own.reduce((sum, { size }) => sum + size, 0) > LEAST_SIZE) return null;
  const mounts = elements.filter(({ tag, attributes: { id = "" } }) => MOUNT_POINT.test(tag) || MOUNT_POINT.test(id));
  if (mounts.slice(0, 10).some(awaitsScripts)) return "shell";
  if (page.html.includes("<img ") || media.some(({ tag }) => tag !== "img")) return null;
  if (hasNotice && own.length === 0) return "shell";
  // A page may consist of what would be the menu of another.
  if (textWithout((element) => suspicions[element.index] === "overlay").length > 0) return null;
  if (hasScripts) return "shell";
  return page.description ? null : "empty";
}
