// What becomes of a page that has been read, whether it was fetched just now or stored before.
import type { Kind } from "../../../db/content/facts.js";
import type { NewFile } from "../../../db/content/files.js";
import { addFetched, saveDraft } from "../../../db/content/readings.js";
import type { Draft } from "../../../db/content/schema/contents.js";
import { isEmbedded } from "../../extract/embedded-pictures.js";
import type { Page, PageKind } from "../../extract/pages/page.js";
import { picturesOf } from "../../extract/pages/reader.js";
import type { Outcome, RunningStep } from "../../index.js";
import { analyzeImage, enriching, fetching, MAX_PICTURES } from "../steps.js";
import { coverSteps } from "./picture-steps.js";

type Step = RunningStep<unknown>;

/** A page cannot be read as a file. Forced to be one, it is read as usual and only labelled so. */
export const asPageKind = (kind: Kind | undefined): PageKind | undefined =>
  kind === "image" || kind === "document" ? undefined : kind;

export function draftOf(
  { text, html, imageUrl, embedded: _, declaredLanguage, ...facts }: Page,
  warning: string | null,
): Draft {
  const cover = imageUrl && !isEmbedded(imageUrl) ? imageUrl : undefined;
  return {
    facts: { ...facts, language: declaredLanguage, warning },
    text,
    layout: html ? { html, pictures: picturesOf(html).slice(0, MAX_PICTURES), cover } : null,
  };
}

function whatFollows({ itemId, background }: Step, { kind, text, imageUrl: url }: Page, originalId: string): Outcome {
  if (!url || isEmbedded(url)) return { next: enriching({}, text) };
  if (kind === "product" || kind === "book") {
    return { next: analyzeImage.with({ url, illustrates: true }, { ...fetching(url), fallback: enriching({}, text) }) };
  }
  return {
    next: enriching({ coverUrl: url }, text),
    background: background ? [] : (tx) => coverSteps(tx, itemId, { url, originalId }),
  };
}

/** `original` is a page that has just been fetched, or the id of a stored one. */
type ReadPage = { page: Page; warning: string | null; original: NewFile | string; offline?: boolean };

/** Saves the page as the item's draft. `offline` starts nothing that would contact a site. */
export function pageOutcome(step: Step, { page, warning, original, offline }: ReadPage): Outcome {
  const draft = draftOf(page, warning);
  return {
    ...(offline
      ? { next: enriching({ offline }, page.text) }
      : whatFollows(step, page, typeof original === "string" ? original : original.id)),
    write: (tx) =>
      typeof original === "string"
        ? saveDraft(tx, step.itemId, draft, original)
        : addFetched(tx, step.itemId, original, { draft }),
  };
}
