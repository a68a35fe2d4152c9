import {
  BLOCKS,
  childrenOf,
  type Element,
  firstHeading,
  HEADINGS,
  type Html,
  isInside,
  labelOf,
  siblingsOf,
  tags,
} from "./html.js";

/** Why an element seems not to be content. Markup can mislead, so each is only a suspicion. */
export type Suspicion = "overlay" | "comments" | "landmark" | "furniture" | "form" | "hidden";

/** Matches whole words within the names that `asWords` returns. */
export const words = (list: string) => new RegExp(`(?:^|[ -])(?:${list.trim().replace(/\s+/g, "|")})(?![^ -])`);

const OVERLAY_NAMES = words("cookies? consent gdpr modal popup drawer");
const COMMENT_NAMES = words(
  "comments? comment(?:s?list|form|area|aires?) respond disqus kommentare? comentarios commenti",
);
const LANDMARK_TAGS = tags("nav aside footer menu button label figcaption");
const LANDMARK_ROLES = tags("navigation banner contentinfo complementary search menu menubar toolbar tooltip");
const FOR_SCREEN_READERS = "sr-only screen-reader-text visually-hidden visuallyhidden";
const SCREEN_READER_NAMES = words(FOR_SCREEN_READERS);
const FURNITURE_NAMES = words(`
  nav navbar navigation menu megamenu submenu breadcrumbs? pagination pager toolbar skip toc btn button tooltip popover table-of-contents
  (?:page|site|main|sub)?footer footer(?:wrap|wrapper|links|text) masthead site-header topbar (?:main|top|sub)(?:nav|menu) navi
  (?:left|right)?sidebar side-bar rail widget-area seitenleiste fusszeile blogroll
  ads? advert advertisement advertising adsense dfp sponsored promo cta werbung anzeige publicidade? publicite pubblicita
  share sharing sharedaddy social(?!-(?:media-)?embed) newsletter subscribe subscription signup sign-up login
  (?:share|social)(?:bar|box|buttons?|icons?|links?|this) shariff addthis addtoany teilen partage compartir compartilhar condividi
  related[a-z]* recommended recommendations popular trending more-stories read-next read-more next-prev prev-next
  relacionad[ao]s correlati yarpp outbrain taboola news-?ticker breaking-news
  byline author(?:box|bio|info)? bio meta tags tagcloud (?:post|entry)(?:meta|metadata|tags|nav) (?:post|entry)-?(?:info|utility|categories|date) timestamp
  caption credits? copyright disclaimer disclosure (?:message|post|user)-signature d-print-block print-only
  ${FOR_SCREEN_READERS} nocontent noprint editsection headerlink`);
const FRAME_NAMES = words(
  "nav navbar navigation menu megamenu masthead site-header topbar (?:page|site|main|sub)?footer",
);
const CAPTION_NAMES = words("caption credits?");
const NOTES_ROLES = tags("doc-endnotes doc-footnote doc-bibliography");
const NOTES_NAME = /(?:^|[\s_-])(?:(?:foot|end)notes?|fussnoten|references|reflist)(?:$|[\s_-])/i;
const ANCHORED_TAGS = tags("h1 h2 h3 h4 h5 h6 dt dd tr pre code");
/** A closed tab or answer is hidden only until the reader asks for it. */
const PANEL_NAMES = words("accordion tabs? panel collapse collapsible faq answer");
const HIDING_CLASS = /(?:^| )(?:hidden|is-hidden|hide|d-none|invisible)(?: |$)/;
/** Classes such as "md:block" and "d-lg-flex", which undo a hiding class on wider screens. */
const RESPONSIVE_CLASS = /:|\bd-[a-z]+-/;
/** Classes that describe a state or a subject, such as "has-sidebar" or "tag-social", and not what the element is. */
const DESCRIPTIVE_CLASS = /(?:^| )(?:(?:has|with|no|is|tag|category|show|hide)-|[^ :[]*[:[])[^ ]*/g;

/** What a class list or an id suggests. */
type Meaning = "overlay" | "comments" | "furniture" | "panel" | "notes" | null;

/** The suspicion of each element, by its index. */
export function suspicionsOf({ elements, known }: Html): readonly (Suspicion | null)[] {
  known.suspicions ??= findSuspicions(elements);
  return known.suspicions;
}

function findSuspicions(elements: Element[]): (Suspicion | null)[] {
  // A page repeats a few hundred class lists thousands of times.
  const known = new Map<string, Meaning>();
  const meaning = (names: string | undefined) => {
    if (!names) return null;
    if (!known.has(names)) known.set(names, meaningOf(names));
    return known.get(names) ?? null;
  };
  return elements.map((element) => {
    if (element.tag === "html" || element.tag === "body") return null;
    const { class: classes, id } = element.attributes;
    // A blog post's classes list its tags and author.
    if (classes?.includes("hentry")) return suspicionOf(element, []);
    return suspicionOf(element, [meaning(classes), meaning(id) && !hasAnchorId(element) ? meaning(id) : null]);
  });
}

function meaningOf(names: string): Meaning {
  if (NOTES_NAME.test(names)) return "notes";
  const spelled = asWords(names);
  if (OVERLAY_NAMES.test(spelled)) return "overlay";
  if (COMMENT_NAMES.test(spelled)) return "comments";
  if (FURNITURE_NAMES.test(spelled)) return "furniture";
  return PANEL_NAMES.test(spelled) ? "panel" : null;
}

const namesSource = (element: Element | null) => element?.tag === "footer" && element.parent?.tag === "blockquote";

function suspicionOf(element: Element, meanings: Meaning[]): Suspicion | null {
  const { tag, attributes } = element;
  const { role = "" } = attributes;
  const wrapsNotes =
    (tag === "footer" || tag === "aside") && isInside(element, "article") && childrenOf(element).some(isNotes);
  if (wrapsNotes || meanings.includes("notes") || NOTES_ROLES.has(role)) return isHidden(element) ? "hidden" : null;
  if (tag === "dialog" || role.endsWith("dialog") || meanings.includes("overlay")) return "overlay";
  if (namesSource(element) || namesSource(element.parent)) return null;
  if (LANDMARK_TAGS.has(tag) || LANDMARK_ROLES.has(role)) return "landmark";
  if (meanings.includes("comments")) return "comments";
  if (meanings.includes("furniture") || role === "button" || isPageHeader(element)) return "furniture";
  if (isHidden(element))
    return role === "tabpanel" || role === "region" || meanings.includes("panel") ? null : "hidden";
  return tag === "form" ? "form" : null;
}

/** Whether a suspect is a caption, or wraps a picture: to zoom it, or to show it without scripts. */
export function illustrates(element: Element): boolean {
  const { tag } = element;
  if (tag === "figcaption" || CAPTION_NAMES.test(asWords(element.attributes.class ?? ""))) return !isHidden(element);
  if ((tag !== "noscript" && tag !== "button") || labelOf(element)) return false;
  // Beside a picture that loads late, this is a second copy of it.
  const isLate = ({ tag, attributes }: Element) =>
    tag === "img" && Object.keys(attributes).some((name) => /^data-.*(src|original)/.test(name));
  return !siblingsOf(element).some(isLate) && childrenOf(element).some((child) => /^(img|picture)$/.test(child.tag));
}

export const isForScreenReaders = ({ attributes }: Element): boolean =>
  SCREEN_READER_NAMES.test(asWords(attributes.class ?? ""));

/** Whether nothing but its being set aside speaks against an element: neither its names, nor that it is hidden. */
export function isPlainAside(element: Element): boolean {
  const { role, class: classes = "", id = "" } = element.attributes;
  if (role ? !/^(complementary|note|alert|doc-.*)$/.test(role) : element.tag !== "aside") return false;
  return !isHidden(element) && [classes, id].map(meaningOf).every((meaning) => !meaning || meaning === "panel");
}

/** Whether a suspect is the site's header, footer or menu, and not something beside or within the content. */
export function isSiteFrame(element: Element): boolean {
  const { role = "", class: classes = "", id = "" } = element.attributes;
  if (/^(nav|footer)$/.test(element.tag) || /^(navigation|banner|contentinfo)$/.test(role)) return true;
  return isPageHeader(element) || FRAME_NAMES.test(asWords(`${classes} ${id}`));
}

function isPageHeader(element: Element): boolean {
  return element.tag === "header" && !isInside(element, "article", "main", "section");
}

function isHidden({ tag, attributes }: Element): boolean {
  const { hidden, id = "", style = "", class: classes = "" } = attributes;
  // React streams the late parts of a page as hidden elements, which a script then moves into place.
  if (hidden !== undefined) return hidden !== "until-found" && !id.startsWith("S:");
  if (HIDING_CLASS.test(classes) && !RESPONSIVE_CLASS.test(classes)) return true;
  return tag === "noscript" || attributes["aria-hidden"] === "true" || /display: ?none|visibility: ?hidden/.test(style);
}

/** Whether an element is a footnote, or a list of them. */
export function isNotes({ tag, attributes: { role, class: classes, id } }: Element): boolean {
  if (!BLOCKS.has(tag)) return false;
  return NOTES_ROLES.has(role ?? "") || NOTES_NAME.test(classes ?? "") || NOTES_NAME.test(id ?? "");
}

/** Whether an element's id is there to be linked to, and so names its subject and not its purpose. */
function hasAnchorId(element: Element): boolean {
  const { tag, parent, attributes } = element;
  if (ANCHORED_TAGS.has(tag) || !parent || HEADINGS.has(parent.tag)) return true;
  const heading = firstHeading(element);
  if (!heading) return false;
  const letters = (text = "") => text.toLowerCase().replace(/\P{L}/gu, "");
  const neighbours = siblingsOf(element);
  const isInSeries = neighbours.some(
    (other) =>
      other.tag === tag &&
      other.attributes.class === attributes.class &&
      other.attributes.id &&
      firstHeading(other)?.tag === heading.tag,
  );
  const repeatsHeading = letters(attributes.id).includes(letters(labelOf(heading)));
  if (isInSeries && (tag === "section" || attributes.class || repeatsHeading)) return true;
  if (COMMENT_NAMES.test(attributes.id ?? "") && !/\bsect/.test(attributes.class ?? "")) return false;
  if (tag === "section" && !attributes.class) return true;
  const standsInText = neighbours.some((other) => other.tag === "p" || HEADINGS.has(other.tag));
  return standsInText && repeatsHeading;
}

export function asWords(names: string): string {
  return names
    .slice(0, 1000)
    .replace(/(?<=[a-z])(?=[A-Z]|\d+(?: |$))|_/g, "-")
    .toLowerCase()
    .replace(/[\t\r\n]/g, " ")
    .replace(DESCRIPTIVE_CLASS, "");
}
