import { isChallenge } from "../fetch/challenge.js";
import type { Html } from "./html.js";
import type { Original, Page } from "./page.js";
import type { StandIn } from "./refusal.js";

/** What stands in place of the content, or null if the page is the content. */
export function judge(page: Page, html: Html | null, _original: Original): StandIn | null {
  if (!html) return page.text || page.title ? null : "empty";
  return isChallenge(html) ? "challenge" : null;
}
