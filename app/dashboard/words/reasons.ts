import { asksForPassword } from "../../contract/rules.js";
import type { REASONS } from "../../contract/types.js";

/** What a user can give an item where Retry alone is unlikely to help. */
export type Remedy = "link" | "page" | "file" | "password";

type Wording = [headline: string, advice: string, remedy?: Remedy];

const HAND_OVER = "Save the page in your browser, and drop the HTML file here.";

const KNOWN: Record<(typeof REASONS)[number], Wording> = {
  source_blocked: ["The site turned us away", HAND_OVER, "page"],
  source_not_found: ["Nothing at this link", "Correct the link, or look for a copy in the Wayback Machine.", "link"],
  source_unreachable: [
    "The site is not answering",
    "Retry later. If the site has moved or gone, correct the link.",
    "link",
  ],
  source_rejected: [
    "The request was rejected",
    "If the link opens in your browser, save the page there and drop it here.",
    "page",
  ],
  needs_browser: ["The page needs a browser", HAND_OVER, "page"],
  fetch_refused: [
    "Not safe to fetch",
    "Hand over the page from your browser, or add its host to INTAKE_FETCH_ALLOW and retry.",
    "page",
  ],
  too_large: ["Too large", "Replace the file with a smaller copy.", "file"],
  unsupported_content: ["Not something Intake reads", "Convert it to a PDF or an image, and replace the file.", "file"],
  file_unreadable: ["The file cannot be read", "Replace it with a copy that opens without an error.", "file"],
  document_too_long: [
    "The document is too long",
    "Split it. Replace the file with one part, and add the others.",
    "file",
  ],
  model_throttled: ["The model is busy", "Retry in a few minutes."],
  model_unavailable: ["The model is not answering", "Check that its server is running, then retry."],
  model_quota_spent: ["The model's quota is spent", "Raise the quota with its provider, then retry."],
  model_rejected: ["The model refused", "Check the model's name and key, then retry."],
  unknown: ["Something went wrong", "Retry. If it fails again, the item's history has the error."],
  timed_out: ["It took too long", "Retry, or raise the task's time limit in Settings."],
  crashed: ["The worker crashed", "Retry. If it crashes again, it may need more memory."],
  cancelled: ["Cancelled", "Retry to go on from where it stopped."],
  expired: ["No worker took it in time", "Check that workers are running, then retry."],
  not_started: ["No worker could start it", "Run intake doctor, which names the cause, then retry."],
  outcome_lost: [
    "Its work was not recorded",
    "The database may have been restored. Retry if the work is safe to repeat.",
  ],
  offline: ["There was no connection", "Check this machine's connection, then retry."],
  database_unavailable: ["The database did not answer", "Check that it is running, then retry."],
  disk_full: ["The disk was full", "Make room on the database's disk, then retry."],
  stalled: ["The work stalled", "Check that the engine is reachable, then retry."],
};

const LOCKED: Wording = ["The PDF is locked", "Give its password, which is used once and not stored.", "password"];
/** The user has no file to convert or shrink where it was a link that failed for these reasons. */
const FOR_LINKS = new Map([
  ["unsupported_content", "If the link opens in your browser, save it there as a page or a PDF, and hand that over."],
  ["too_large", "Save a part of it from your browser, as a page or a PDF, and hand that over."],
]);
const OWN_ADVICE = "Retry once the cause has been put right.";

const WORDINGS = new Map(Object.entries(KNOWN));

/** `card_declined` and `cardDeclined` both become "Card declined". */
export function inWords(name: string): string {
  const words = name
    .replace(/_+|(?<=[a-z])(?=[A-Z])/g, " ")
    .trim()
    .toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** An application's own reason is put into words as it stands. */
export function describeReason(reason: string): { headline: string } {
  return { headline: WORDINGS.get(reason)?.[0] ?? inWords(reason) };
}

/** What to do about one item's failure. The advice names only what can be done to that item. */
export function adviseOn(
  { reason, message }: { reason: string; message: string },
  { url, hasContent }: { url: string | null; hasContent: boolean },
): { headline: string; advice: string; remedy?: Remedy } {
  const known = hasContent && asksForPassword(message) ? LOCKED : WORDINGS.get(reason);
  const [headline, advice, remedy] = known ?? [inWords(reason), OWN_ADVICE];
  if (!remedy) return { headline, advice };
  if (!hasContent) return { headline, advice: OWN_ADVICE };
  const forLink = url && FOR_LINKS.get(reason);
  if (forLink) return { headline, advice: forLink, remedy: "page" };
  if (url || remedy === "password" || remedy === "file") return { headline, advice, remedy };
  return { headline, advice: "Replace the file with another copy.", remedy: "file" };
}
