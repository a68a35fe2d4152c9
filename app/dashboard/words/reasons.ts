import type { REASONS } from "../../../trigger/index.js";

type Wording = [headline: string, advice: string];

const KNOWN: Record<(typeof REASONS)[number], Wording> = {
  source_blocked: ["The site turned us away", "Print the page to a PDF in your browser and add that, or retry later."],
  source_not_found: ["Nothing at this link", "Check the link for a typo. The page may have moved or gone."],
  source_unreachable: ["The site is not answering", "It may be down for a while. Retry later."],
  source_rejected: ["The request was rejected", "See whether the link opens in your browser, then retry."],
  needs_browser: ["The page needs a browser", "Open it in your browser, and save it from there."],
  fetch_refused: ["Not safe to fetch", "If it is on your own network, add it to INTAKE_FETCH_ALLOW and retry."],
  too_large: ["Too large", "Replace the file with a smaller copy."],
  unsupported_content: ["Not something Intake reads", "Convert it to a PDF or an image, and replace the file."],
  file_unreadable: ["The file cannot be read", "Replace it with a copy that opens without a password or an error."],
  document_too_long: ["The document is too long", "Split it into shorter PDFs, and add those."],
  model_throttled: ["The model is busy", "Retry in a few minutes."],
  model_unavailable: ["The model is not answering", "Check that its server is running, then retry."],
  model_quota_spent: ["The model's quota is spent", "Raise the quota with its provider, then retry."],
  model_rejected: ["The model refused", "Check the model's name and key, then retry."],
  unknown: ["Something went wrong", "Retry. If it fails again, look in the server's log."],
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
export function describeReason(reason: string): { headline: string; advice: string } {
  const [headline, advice] = WORDINGS.get(reason) ?? [inWords(reason), "Retry once the cause has been put right."];
  return { headline, advice };
}
