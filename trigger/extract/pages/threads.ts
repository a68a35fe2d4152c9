// What forums put around each post. A post's author and date stay, so that a reader can tell who answers whom.
import { childrenOf, type Element, HEADINGS, type Html, isInside, labelOf, lineage } from "./html.js";
import type { Paragraph } from "./paragraphs.js";
import { phrases } from "./phrases.js";
import { asWords, words } from "./suspects.js";

const POST_NAME = /^(?:post|message|msg|reply|answer|blockpost|post-?(?:bit|container))(?: |$)/i;
/** Elsewhere these may name content, such as the signature of a function. */
const TRAPPINGS = words(`
  avatar (?:post)?signature(?:container)? user-?(?:title|banner|extras?|stats|rank) userinfo-extra profile-(?:posts|joined|rank|contact)
  reactions? likes (?:post)?ratings? postfoot last-edit postedit vote-count voting comment-(?:score|actions) ribbon tag-list`);
const TRAPPING_LINE = phrases(`
  #\\d+, \\d+ likes?, add a comment\\W*, sorted by, online, offline, quote, reply, report, original poster, thread starter,
  (?:from|posts|messages|joined|registered|reputation|beiträge|registriert|inscription|mensajes): .{1,40}, [\\d\\W]+ posts\\W+joined .{1,20}`);

/** The ranks, counts, signatures and buttons of a thread. A page that is no thread has none. */
export function* trappingsOf(
  { elements }: Html,
  paragraphs: readonly Paragraph[],
  isDiscussion: boolean,
): Generator<Element> {
  const posts = new Set(elements.filter(({ attributes: { class: classes = "" } }) => POST_NAME.test(classes)));
  if (!isDiscussion && posts.size < 3) return;
  const postOf = (element: Element) => lineage(element).find((above) => posts.has(above));

  const named = elements.filter(({ attributes }) => attributes.class && TRAPPINGS.test(asWords(attributes.class)));
  // What only one post has, as an article among its teasers, is that post's content.
  if (isDiscussion) yield* named.filter((element) => !isInside(element, "pre", "code"));
  else if (new Set(named.map(postOf).filter(Boolean)).size > 2) yield* named.filter(postOf);

  for (const { text, element } of paragraphs) {
    const repeatsSubject = HEADINGS.has(element.tag) && element.tag !== "h1" && text.startsWith("Re: ");
    // A paragraph is what someone wrote, however short.
    if (!repeatsSubject && (/^(p|pre|tr)$/.test(element.tag) || text.length > 50 || !TRAPPING_LINE.test(text)))
      continue;
    if (!isDiscussion && !postOf(element)) continue;
    yield* [element, ...childrenOf(element)].filter((holder) => labelOf(holder) === text);
  }
}
