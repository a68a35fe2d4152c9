import { type Element, type Html, textOf } from "../pages/html.js";

/** Challenge pages carry big scripts, but not bigger than this. */
export const MAX_CHALLENGE_BYTES = 512 * 1024;
/** A page with more to read than this is a page, whatever it is about. */
const MAX_CHALLENGE_TEXT = 1200;

/** Titles that only a challenge has. */
const TITLE =
  /^(attention required! \| .*|checking your browser.*|pardon our interruption|are you a (robot|human)|(bot|human) verification|robot (check|or human)|verif(y|ying)( that)? you are (a )?human|making sure you.re not a bot|access to this page has been denied|ddos-guard|client challenge|.{0,30} security checkpoint)[.…?!\s]*$/i;
/** Titles that a challenge shares with honest pages. */
const WAITING_TITLE =
  /^(just a moment|one moment|one more step|please wait|access denied|security check|captcha|verification required|un (instant|momento)|einen moment|nur einen moment)(,? (please|bitte))?[.…?!\s]*$/i;
const DEMAND =
  /enable javascript and cookies to continue|enable js and disable any ad blocker|checking (if the site connection is secure|your browser before)|(verify(ing)?|confirm|prove|make sure)( that)? you( are|.re) (a human|human|not a (ro)?bot)|complete the security check|unusual traffic from your|request unsuccessful\. \w+ incident|you don.t have permission to access|you have been blocked/i;
/** Code that runs only on a challenge, unlike the sensors and form widgets that the same vendors put on any page. */
const INTERSTITIAL = /_cf_chl_opt|\/orchestrate\/(chl_page|managed|jsch|captcha)|captcha-delivery\.com\/[ci]|gokuProps/;
const WIDGET = /captcha|challenge|turnstile/i;

/** Whether a page is a check for bots that stands in place of the content. */
export function isChallenge({ root, elements, title }: Html): boolean {
  const text = textOf(root);
  if (text.length > MAX_CHALLENGE_TEXT) return false;
  const code = elements.map(codeOf).join(" ");
  const notices = elements.filter(({ tag }) => tag === "noscript").map(textOf);
  const demands = DEMAND.test([text, ...notices].join(" "));
  const isBare = text.length < 80;
  if (!isBare && elements.some(({ tag }) => tag === "article")) return false;

  if (TITLE.test(title)) return isBare || demands || WIDGET.test(code);
  if (WAITING_TITLE.test(title)) return demands || WIDGET.test(code) || INTERSTITIAL.test(code);
  if (INTERSTITIAL.test(code)) return isBare || demands;
  // A contact form asks for the same proof, but has more to it.
  return demands && (isBare || !title) && !elements.some(({ tag }) => tag === "textarea");
}

function codeOf({ tag, attributes, source }: Element): string {
  return tag === "meta" ? "" : [attributes.src, attributes.action, attributes.id, attributes.class, source].join(" ");
}
