import { mainElement } from "./clutter.js";
import { type Element, HEADINGS, type Html, isInside, labelOf, lineage, tags } from "./html.js";
import { bodyOf, linkedThings } from "./linked-data.js";
import { LOADING, PLACEHOLDER, SMALL_PRINT } from "./notices.js";
import { isHeadline, type OwnText } from "./own-text.js";
import type { Page } from "./page.js";
import { type Paragraph, paragraphsOf } from "./paragraphs.js";
import { suspicionsOf } from "./suspects.js";
import { by } from "./weights.js";

/** The ids and tags of the elements into which scripts draw a page. */
const MOUNT_POINT =
  /^_*(root|app|next|nuxt|gatsby|svelte|main|content|(react|app|vue|ember|q)[-_]?(root|app|container|mount))$/i;
const EMBEDS = tags("iframe frame video audio embed source");
/** More than a site's name and a slogan. */
const LEAST_SIZE = 60;
const LONGEST_BANNERS = 300;
const LONGEST_FRAME = 1000;
/** With more main text than this, what looks like a frame is the content. */
const LONGEST_SHELL = 8000;

const isPlaceholder = (text: string) => text.length < 300 && (PLACEHOLDER.test(text) || LOADING.test(text));
const asksForScripts = (element: Element) =>
  element.tag === "noscript" &&
  !isInside(element, "noscript") &&
  PLACEHOLDER.test(paragraphsOf(element, () => false)[0]?.text.slice(0, 500) ?? "");

const saysSomething = ({ text }: Paragraph) => !isPlaceholder(text) && !(text.length < 300 && SMALL_PRINT.test(text));

/** Whether all that stands under its headline is "Loading…" or the like. */
function isLoading(main: Element): boolean {
  const lines = paragraphsOf(main, ({ tag }) => tag === "h1" || tag === "noscript");
  return lines.length > 0 && lines.every(({ text }) => LOADING.test(text));
}

/** Whether a page with little text of its own is a shell for scripts, or empty, or neither and just short. */
export function emptiness(page: Page, html: Html, { paragraphs, holds }: OwnText): "shell" | "empty" | null {
  if (page.text.length > LONGEST_SHELL || linkedThings(html).some(bodyOf)) return null;
  const { elements } = html;
  const own = paragraphs.filter(saysSomething);
  const size = own.reduce((sum, { size }) => sum + size, 0);
  const hasScripts = elements.some(({ tag, attributes }) => tag === "script" && !attributes.type?.includes("json"));
  const media = elements.filter(
    (element) =>
      (element.tag === "img" || (EMBEDS.has(element.tag) && element.attributes.src)) &&
      holds(element) &&
      !isInside(element, "noscript"),
  );
  const aroundMedia = new Set(media.slice(0, 200).flatMap(lineage));
  const main = mainElement(html);
  const hasNotice = elements.some(asksForScripts);
  const awaitsScripts = (element: Element) => {
    const text = labelOf(element);
    return (
      (!text || isPlaceholder(text)) &&
      (aroundMedia.has(element) ? hasNotice && element !== main : hasNotice || hasScripts)
    );
  };
  const mounts = elements.filter(({ tag, attributes: { id = "" } }) => MOUNT_POINT.test(tag) || MOUNT_POINT.test(id));
  const hasEmptyMount = mounts.slice(0, 10).some(awaitsScripts);

  // Whatever stands around the place that waits is the site's frame, unless it has a headline.
  const hasHeadline = own.some(({ element }) => isHeadline(element, html));
  if (main && awaitsScripts(main) && !hasHeadline && size < LONGEST_FRAME) return "shell";
  const hasOnlyBanners = !hasHeadline && size < LONGEST_BANNERS && !own.some(by.passages);
  // Without a notice, the empty place may be only a widget's, beside a short page with a heading or a picture.
  const seemsShortPage = !hasNotice && (media.length > 0 || own.some(({ element }) => HEADINGS.has(element.tag)));
  if (hasEmptyMount && hasOnlyBanners && !seemsShortPage) return "shell";
  if (main && hasScripts && !aroundMedia.has(main) && isLoading(main) && size < LONGEST_FRAME) return "shell";

  const hasSentence = own.some(({ text, element }) => !HEADINGS.has(element.tag) && /[.!?。]$/.test(text));
  if (hasSentence || size > LEAST_SIZE) return null;
  if (hasEmptyMount) return "shell";
  if (page.html.includes("<img ") || media.some(({ tag }) => tag !== "img")) return null;
  if (hasNotice && own.length === 0) return "shell";
  // A page may consist of what would be the menu of another.
  const suspicions = suspicionsOf(html);
  const isNotice = (element: Element) => asksForScripts(element) || suspicions[element.index] === "overlay";
  if (paragraphsOf(html.root, isNotice).some(saysSomething)) return null;
  if (hasScripts) return "shell";
  return page.description ? null : "empty";
}
