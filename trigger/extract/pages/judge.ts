import { isChallenge } from "../fetch/challenge.js";
import { emptiness } from "./emptiness.js";
import { type Element, HEADINGS, type Html, labelOf, withTag } from "./html.js";
import { CONSENT, ERROR, NOT_FOUND, PARKED, SIGN_IN } from "./notices.js";
import { type OwnText, ownText } from "./own-text.js";
import type { Original, Page } from "./page.js";
import { allParagraphs, sizeOf } from "./paragraphs.js";
import type { StandIn } from "./refusal.js";
import { TITLE_SEPARATOR } from "./title.js";
import { PASSAGE_SIZE } from "./weights.js";

type Evidence = {
  page: Page;
  html: Html;
  own: OwnText;
  asked: URL;
  reached: URL;
  /** The link was redirected to another page, and not just to another spelling of its own address. */
  wasLedAway: boolean;
  /** The parts of its title, and its main headings. */
  names: string[];
  /** The first few paragraphs of its own text. */
  opening: string[];
  /** The size of all its own paragraphs of two sentences or more. */
  prose: number;
};

/** With more prose than this, a page has something to say, even if that is about sign-ins or missing pages. */
const NOTICE_PROSE = 600;
/** With more than this, a page is not a notice with a sentence of explanation. */
const BARE_PROSE = 300;
/** Consent pages and sales pitches go on for longer. */
const LONG_NOTICE_PROSE = 4000;
const LONGEST_NAME = 150;

/**
 * What stands in place of the content, or null if the page is the content. Refusing a real page is as bad as accepting
 * a false one, so words alone never decide: the page must also have little else, or the link must have been led away.
 */
export function judge(page: Page, html: Html | null, { url, requestedUrl }: Original): StandIn | null {
  if (!html && !page.text) return "empty";
  if (!html) return page.text.length < LONGEST_NAME && NOT_FOUND.heading.test(page.text) ? "not-found" : null;

  const own = ownText(page, html);
  const firstHeading = own.paragraphs.find(({ element }) => HEADINGS.has(element.tag));
  const [asked, reached] = [new URL(requestedUrl), new URL(url)];
  const headings = withTag(html, "h1").slice(0, 3).map(labelOf);
  const names = [html.title, ...html.title.slice(0, 500).split(TITLE_SEPARATOR), ...headings, own.lines[0] ?? ""];
  if (headings.length === 0 && firstHeading) names.push(firstHeading.text);
  const evidence: Evidence = {
    page,
    html,
    own,
    asked,
    reached,
    wasLedAway: placeOf(asked) !== placeOf(reached),
    names: names.filter((name) => name && name.length < LONGEST_NAME),
    opening: own.lines.slice(0, 4).map((paragraph) => paragraph.slice(0, 300)),
    prose: own.lines.map(sizeOf).reduce((sum, size) => sum + (size > PASSAGE_SIZE ? size : 0), 0),
  };

  if (page.text.length < LONG_NOTICE_PROSE && isChallenge(html)) return "challenge";
  if (isParked(evidence)) return "parked";
  if (isSignIn(evidence)) return "sign-in";
  if (isConsent(evidence)) return "consent";
  if (isNotFound(evidence)) return "not-found";
  if (isError(evidence)) return "error";
  if (isHomeInstead(evidence)) return "home-page";
  return evidence.prose > NOTICE_PROSE || describesOneThing(evidence) ? null : emptiness(page, html, own);
}

const any = (texts: string[], pattern: Pick<RegExp, "test">) => texts.some((text) => pattern.test(text));
const hostOf = ({ hostname }: URL) => hostname.replace(/^(www|m)\./, "");
const placeOf = (url: URL) => hostOf(url) + url.pathname.replace(/\/$/, "");
const sizeOfOwn = ({ own }: Evidence) => own.paragraphs.reduce((sum, { size }) => sum + size, 0);

/** Whether the link was redirected to an address of a certain kind, which it was not itself. */
function wasLedTo(kind: RegExp, { asked, reached }: Evidence): boolean {
  return kind.test(reached.host + reached.pathname) && !kind.test(asked.host + asked.pathname);
}

/** Whether a page describes one product, book or recording, which is worth keeping with no text. */
function describesOneThing({ page, html }: Evidence): boolean {
  const isPlayer = ({ attributes: { property, name, content } }: Element) =>
    /^(og:(video|audio|type music)|twitter:player)/.test(`${property ?? name} ${content}`);
  const isThing = (page.kind !== "article" && page.kind !== "webpage") || withTag(html, "meta").some(isPlayer);
  return isThing && Boolean(page.title && (page.description ?? page.imageUrl ?? page.price ?? page.author));
}

/** Error pages have no author and no date, so a short post that has both is a post, whatever it is called. */
const isPublished = (evidence: Evidence) =>
  Boolean(evidence.page.author && evidence.page.publishedAt) || describesOneThing(evidence);

function isParked(evidence: Evidence): boolean {
  const { html, names, opening, prose, asked } = evidence;
  if (prose > LONG_NOTICE_PROSE) return false;
  if (names.some((name) => PARKED.test(name) && name.toLowerCase().includes(hostOf(asked)))) return true;
  if (isPublished(evidence)) return false;
  if (any(names, PARKED)) return prose < 2 * NOTICE_PROSE;
  if (prose > NOTICE_PROSE) return false;
  // The offer is often a banner, which the main text leaves out.
  const top = allParagraphs(html)
    .slice(0, 8)
    .map(({ text }) => text.slice(0, 300));
  return any(
    [...opening, ...top].flatMap((line) => line.split(/(?<=[.!?]) /)),
    PARKED,
  );
}

function isSignIn(evidence: Evidence): boolean {
  const { page, html, own, names, opening, prose, asked, reached, wasLedAway } = evidence;
  const inputs = withTag(html, "input");
  const passwords = inputs.filter(({ attributes }) => attributes.type?.toLowerCase() === "password");
  const isNamed = any(names, SIGN_IN.heading);
  const wasLed = wasLedTo(SIGN_IN.address, evidence);
  // Terms and sales talk beside the form may be of any length.
  if (prose > 2 * NOTICE_PROSE) return wasLed && isNamed && passwords.length > 0 && !isPublished(evidence);
  // A newsletter's box asks for an address too.
  const asksWho = inputs.some((input) => {
    const { type, name = "", autocomplete } = input.attributes;
    if (type === "email") return own.holds(input) || (isNamed && wasLedAway);
    return passwords.includes(input) || /^(user_?name|login|identifier)/i.test(autocomplete || name);
  });
  if (wasLed && (isNamed || asksWho || prose === 0)) return true;
  if (wasLedAway && asksWho && prose < BARE_PROSE && SIGN_IN.wayBack.test(reached.search)) return true;
  // Someone who saves a sign-in page wants that page.
  if ((!wasLedAway && SIGN_IN.address.test(asked.host + asked.pathname)) || isPublished(evidence)) return false;
  if (wasLedAway && passwords.some(own.holds) && sizeOfOwn(evidence) < BARE_PROSE) return true;
  if (isNamed && prose < NOTICE_PROSE && (asksWho || (wasLedAway && prose === 0))) return true;
  const sentences = page.text.split("\n\n", 100).filter((paragraph) => /[.!。]$/.test(paragraph));
  return (
    prose < BARE_PROSE &&
    any(opening, SIGN_IN.sentence) &&
    sentences.every((sentence) => SIGN_IN.sentence.test(sentence))
  );
}

function isConsent(evidence: Evidence): boolean {
  const { page, html, names, prose, asked, reached, wasLedAway } = evidence;
  if (prose > LONG_NOTICE_PROSE) return false;
  const promisesWayBack = wasLedAway && CONSENT.subject.test(reached.pathname) && SIGN_IN.wayBack.test(reached.search);
  const wasLed = promisesWayBack || wasLedTo(CONSENT.address, evidence);
  const isNamed = any(names, CONSENT.heading);
  const paragraphs = page.text.split("\n\n", 100).map((paragraph) => paragraph.slice(0, 2000));
  const talk = sizeOf(paragraphs.filter((paragraph) => CONSENT.talk.test(paragraph)).join(""));
  const isAllTalk = talk > 0.6 * sizeOf(page.text);
  if (!wasLed && !isNamed && !isAllTalk) return false;

  const offersToAccept = html.elements.some(isAcceptButton);
  if (wasLed) return isNamed || isAllTalk || (prose < NOTICE_PROSE && (talk > 0 || offersToAccept || prose === 0));
  // A policy on cookies says the same things under the same banner, but its address or its title says so.
  const isPolicy = CONSENT.subject.test(asked.pathname) || (!isNamed && CONSENT.subject.test(html.title));
  if (isPolicy || !offersToAccept || isPublished(evidence)) return false;
  const saysLittleElse = talk > 0 && prose - talk < NOTICE_PROSE;
  return isAllTalk || !page.text || (saysLittleElse && CONSENT.heading.test(html.title));
}

function isAcceptButton(element: Element): boolean {
  if (element.tag === "input") return CONSENT.button.test(element.attributes.value ?? "");
  return (element.tag === "button" || element.tag === "a") && CONSENT.button.test(labelOf(element));
}

function isNotFound(evidence: Evidence): boolean {
  const { page, names, opening, prose, asked } = evidence;
  if (wasLedTo(NOT_FOUND.address, evidence) && !page.publishedAt && prose < NOTICE_PROSE) return true;
  const isNamed = any(names, NOT_FOUND.heading);
  const explains = opening.some(
    (line) => /[.!。]$/.test(line) && !names.includes(line) && NOT_FOUND.sentence.test(line),
  );
  // Some sites give every page the same author and date, or call each a product.
  if (isPublished(evidence)) return isNamed && explains && sizeOfOwn(evidence) < BARE_PROSE;
  const isAskedFor = /(?<!\d)404(?!\d)|not[-_]?found/i.test(asked.pathname);
  if (isAskedFor && (prose > BARE_PROSE || (!explains && sizeOfOwn(evidence) > PASSAGE_SIZE))) return false;
  const opensWithIt = any(opening.slice(0, 3), NOT_FOUND.sentence);
  // An error page may go on with teasers of other stories, but it opens with one short sentence, unlike an essay.
  const shortSentences = opening
    .slice(0, 2)
    .filter((paragraph) => /[.!。]$/.test(paragraph) && sizeOf(paragraph) < PASSAGE_SIZE);
  if (prose > NOTICE_PROSE) return isNamed && any(shortSentences, NOT_FOUND.sentence);
  return isNamed || (opensWithIt && sizeOfOwn(evidence) < 2 * NOTICE_PROSE);
}

function isError(evidence: Evidence): boolean {
  const { html, prose, asked } = evidence;
  // Such a page is the server's own, so its title has no site's name, and it has no menu.
  const isBare = prose < BARE_PROSE && withTag(html, "nav", "article").length === 0;
  return ERROR.test(html.title) && isBare && !/\b[45]\d\d\b/.test(asked.pathname) && !isPublished(evidence);
}

const HOME_PATH =
  /^((?:\/[a-z]{2}(?:[-_][a-z]{2,4})?){0,2})(?:\/(?:index|default|home(?:page)?|start|main|welcome)(?:\.\w+)?)?\/?$/i;
/** Addresses that are another name for the home page. */
const ENTRANCE = /^\/(blog|docs?|news|shop|store|site|web|app|landing|portal|latest|stable|v\d+)\/?$/i;
/** A query that picks a page, as `?p=12` does and a click's id does not. */
const PICKS_A_PAGE =
  /[?&](p|(\w+_|post|article|item)?id|page|article|post|story|title|topic|thread|[qstv])=(?!home\b)|^\?\//i;

const isHome = (url: URL) => HOME_PATH.test(url.pathname) && !PICKS_A_PAGE.test(url.search);

function isHomeInstead({ page, asked, reached }: Evidence): boolean {
  if (isHome(asked) || ENTRANCE.test(asked.pathname)) return false;
  const slug = asked.pathname.toLowerCase().split("/").findLast(Boolean) ?? "";
  const isOfArticle = /[a-z]-[a-z]+-[a-z]/.test(slug) || /\/(19|20)\d\d\/./.test(asked.pathname);
  const isEntrance = ENTRANCE.test(reached.pathname) && !PICKS_A_PAGE.test(reached.search) && !reached.hash;
  if (!isHome(reached) && !(isEntrance && isOfArticle)) return false;
  // "/de" is the home page in German, while "/ai" is a subject.
  const locale = HOME_PATH.exec(reached.pathname)?.[1]?.toLowerCase();
  if (locale && !locale.includes(page.declaredLanguage ?? "en")) return false;
  const words = slug.match(/[a-z]{3,}/g) ?? [];
  // A page that has moved to a site of its own still has its name.
  if (words.length > 0 && words.every((word) => page.title?.toLowerCase().includes(word))) return false;
  // A short link may well lead to another site's home page.
  return hostOf(asked) === hostOf(reached) || isOfArticle;
}
