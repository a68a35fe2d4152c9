import { StepError } from "../../library/failures.js";
import type { Original } from "./page.js";

/** What can stand in place of the content: the reason that each gives, and how users are told. */
const STAND_INS = {
  challenge: ["source_blocked", "showed a check for bots in place of the page"],
  "sign-in": ["source_blocked", "showed a sign-in page in place of the content"],
  consent: ["source_blocked", "asked for consent to cookies in place of the content"],
  "not-found": ["source_not_found", "says that the page was not found"],
  parked: ["source_not_found", "is a parked domain, with no site on it"],
  "home-page": ["source_not_found", "sent the link to its home page, so the page has probably gone"],
  error: ["source_rejected", "showed an error in place of the page"],
  shell: ["needs_browser", "sent a page that only scripts would fill"],
  empty: ["unsupported_content", "sent an empty reply"],
} as const;

export type StandIn = keyof typeof STAND_INS;

const MAX_SHOWN_ADDRESS = 300;

/** A page that is not the content. It carries what was fetched, so that a user can keep it anyway. */
export class RefusedPage extends StepError {
  // Private, so that logging the error does not log the page.
  readonly #original: Original;

  constructor(standIn: StandIn, original: Original) {
    const [reason, what] = STAND_INS[standIn];
    const { hostname, href } = new URL(original.url);
    const address = href.length > MAX_SHOWN_ADDRESS ? `${href.slice(0, MAX_SHOWN_ADDRESS)}…` : href;
    super(reason, `${hostname} ${what}. The link ended up at ${address}`, { permanent: true });
    this.#original = original;
  }

  get original(): Original {
    return this.#original;
  }
}
