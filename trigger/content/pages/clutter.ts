import { type Element, tags } from "./html.js";

const CLUTTER_TAGS = tags("nav aside footer dialog menu button label figcaption");
const CLUTTER_ROLES = tags(
  "navigation banner contentinfo complementary dialog alertdialog search menu menubar toolbar tooltip",
);

/** Matches whole words within the names that `namesOf` returns. */
const words = (list: string) => new RegExp(`(?:^|[ -])(?:${list.trim().replace(/\s+/g, "|")})(?![^ -])`);

const CLUTTER_NAMES = words(`
  nav navbar navigation menu megamenu submenu breadcrumbs? pagination pager toolbar skip toc table-of-contents
  footer masthead site-header topbar sidebar side-bar rail
  ads? advert advertisement advertising adsense dfp sponsored promo cta
  share sharing sharedaddy social newsletter subscribe subscription signup sign-up login
  related relatedposts recommended recommendations popular trending more-stories read-next read-more
  cookies? consent gdpr modal popup drawer
  byline author bio meta tags timestamp caption credits? copyright disclaimer disclosure
  sr-only screen-reader-text visually-hidden visuallyhidden nocontent noprint`);
const COMMENT_NAMES = words("comments? commentlist disqus respond");
/** Classes that describe a state or a subject, such as "has-sidebar" or "tag-social", and not what the element is. */
const DESCRIPTIVE_CLASS = /(?:^| )(?:(?:has|with|no|is|tag|category|show|hide)-|[^ :[]*[:[])[^ ]*/g;

function namesOf({ attributes }: Element): string {
  return `${attributes.class ?? ""} ${attributes.id ?? ""}`
    .slice(0, 1000)
    .replace(/([a-z])([A-Z])/g, "$1-$2")
    .toLowerCase()
    .replace(/\s/g, " ")
    .replaceAll("_", "-")
    .replace(DESCRIPTIVE_CLASS, "");
}

export type Clutter = "hidden" | "marked" | "named" | "comments";

/** Why an element seems not to be content, if it does. Its markup can mislead, so this is only a suspicion. */
export function clutterOf(element: Element): Clutter | null {
  const { tag, attributes } = element;
  if (tag === "html" || tag === "body" || tag === "main") return null;
  if (CLUTTER_TAGS.has(tag) || CLUTTER_ROLES.has(attributes.role ?? "")) return "marked";
  if (attributes.hidden !== undefined || /display: ?none|visibility: ?hidden/.test(attributes.style ?? ""))
    return "hidden";
  if (!attributes.class && !attributes.id) return null;
  const names = namesOf(element);
  if (COMMENT_NAMES.test(names)) return "comments";
  return CLUTTER_NAMES.test(names) ? "named" : null;
}
