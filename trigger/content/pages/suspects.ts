import { type Element, isInside, tags } from "./html.js";

/** Why an element seems not to be content. Markup can mislead, so each is only a suspicion. */
export type Suspicion = "overlay" | "comments" | "landmark" | "furniture" | "form" | "hidden";

/** Matches whole words within the names that `namesOf` returns. */
const words = (list: string) => new RegExp(`(?:^|[ -])(?:${list.trim().replace(/\s+/g, "|")})(?![^ -])`);

const OVERLAY_NAMES = words("cookies? consent gdpr modal popup drawer");
const COMMENT_NAMES = words("comments? commentlist respond");
const LANDMARK_TAGS = tags("nav aside footer menu button label figcaption");
const LANDMARK_ROLES = tags("navigation banner contentinfo complementary search menu menubar toolbar tooltip");
const FURNITURE_NAMES = words(`
  nav navbar navigation menu megamenu submenu breadcrumbs? pagination pager toolbar skip toc btn button tooltip popover table-of-contents
  footer masthead site-header topbar sidebar side-bar rail
  ads? advert advertisement advertising adsense dfp sponsored promo cta
  share sharing sharedaddy social(?!-(?:media-)?embed) newsletter subscribe subscription signup sign-up login
  related relatedposts recommended recommendations popular trending more-stories read-next read-more
  byline author bio meta tags timestamp caption credits? copyright disclaimer disclosure
  sr-only screen-reader-text visually-hidden visuallyhidden nocontent noprint editsection headerlink`);
/** A closed tab or answer is hidden only until the reader asks for it. */
const PANEL_NAMES = words("accordion tabs? panel collapse collapsible faq answer");
const HIDING_CLASS = /(?:^| )(?:hidden|is-hidden|hide|d-none|invisible)(?: |$)/;
/** Classes such as "md:block" and "d-lg-flex", which undo a hiding class on wider screens. */
const RESPONSIVE_CLASS = /:|\bd-[a-z]+-/;
/** Classes that describe a state or a subject, such as "has-sidebar" or "tag-social", and not what the element is. */
const DESCRIPTIVE_CLASS = /(?:^| )(?:(?:has|with|no|is|tag|category|show|hide)-|[^ :[]*[:[])[^ ]*/g;

export function suspicionOf(element: Element): Suspicion | null {
  const { tag, attributes } = element;
  const { role = "" } = attributes;
  if (tag === "html" || tag === "body") return null;
  const names = namesOf(element);
  if (tag === "dialog" || role.endsWith("dialog") || OVERLAY_NAMES.test(names)) return "overlay";
  if (LANDMARK_TAGS.has(tag) || LANDMARK_ROLES.has(role)) return "landmark";
  if (COMMENT_NAMES.test(names)) return "comments";
  if (FURNITURE_NAMES.test(names) || role === "button" || isPageHeader(element)) return "furniture";
  if (isHidden(element)) return role === "tabpanel" || role === "region" || PANEL_NAMES.test(names) ? null : "hidden";
  return tag === "form" ? "form" : null;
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

function namesOf({ tag, attributes: { class: classes = "", id = "" } }: Element): string {
  // A blog post's classes list its tags and author, and a section's id repeats its heading.
  if (classes.includes("hentry")) return "";
  const names = id && !/^h\d$/.test(tag) && (classes || tag !== "section") ? `${classes} ${id}` : classes;
  if (!names) return "";
  return names
    .slice(0, 1000)
    .replace(/(?<=[a-z])(?=[A-Z])|_/g, "-")
    .toLowerCase()
    .replace(/[\t\r\n]/g, " ")
    .replace(DESCRIPTIVE_CLASS, "");
}
