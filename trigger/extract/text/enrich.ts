import { excerpts } from "./excerpts.js";
import { rankKeywords } from "./keywords.js";
import { detectLanguage } from "./language.js";
import { askModel } from "./model.js";
import { readModelSettings } from "./model-settings.js";
import { FILE_ENDING } from "./names.js";
import { candidatesOfOwn, tagsToOffer } from "./own-tags.js";
import { splitSentences } from "./sentences.js";
import { summarize } from "./summary.js";
import { type Candidate, candidatesAmong, candidatesNamed } from "./tags.js";
import { termFinder } from "./terms.js";

export type Content = { title: string | null; text: string; declaredLanguage?: string | null };

/** `language` is an ISO 639-1 code. `chooseTags` makes the tags of the `candidates`, once it knows the library's. */
export type Enrichment = { language: string | null; candidates: Candidate[]; summary: string | null };

type Options = {
  signal: AbortSignal;
  /** The only tags that may be given, the commonest first. */
  ownTags?: string[];
  /** Wraps the call to the model, so that a step can pay for it once. */
  once?: <Answer>(ask: () => Promise<Answer>) => Promise<Answer>;
  /** Told if the model's content filter refuses the text, which then gets the built-in tags and summary. */
  onFiltered?: () => unknown;
};

// An article is read whole. A book costs no more: it is judged by excerpts from all through it.
const EXCERPTS = 4;
const EXCERPT_LENGTH = 5000;
const TITLE_LENGTH = 500;

/**
 * Finds a text's language, tags and summary. A model writes the last two if INTAKE_MODEL_URL names one.
 *
 * @example
 * const { language, candidates, summary } = await enrich({ title, text }, { signal });
 * const tags = chooseTags(candidates, []);
 */
export async function enrich(content: Content, options: Options): Promise<Enrichment> {
  const { signal, ownTags, once = (ask) => ask(), onFiltered } = options;
  // A file with no title goes by its name, whose ending makes no tag.
  const title = content.title?.slice(0, TITLE_LENGTH).replace(FILE_ENDING, "") ?? "";
  const text = sample(content.text).trim();
  const language = await detectLanguage(`${title}\n${text}`, content.declaredLanguage);

  const mentioned = ownTags && candidatesOfOwn(ownTags, { title, text }, language);

  const model = readModelSettings();
  // Given no text, a model would make up a summary from the title.
  if (model && text) {
    const tags = mentioned && tagsToOffer(ownTags, mentioned);
    const answer = await once(() => askModel(model, { title, text, tags }, signal));
    if (answer) return { language, candidates: candidatesNamed(answer.tags, language), summary: answer.summary };
    await onFiltered?.();
  }

  const findTerms = termFinder(language);
  const sentences = splitSentences(text).map((sentence) => ({ text: sentence, terms: findTerms(sentence) }));
  const keywords = rankKeywords(
    findTerms(title),
    sentences.flatMap(({ terms }) => terms),
  );
  return {
    language,
    candidates: mentioned ?? candidatesAmong(keywords, language),
    summary: summarize(sentences, keywords),
  };
}

function sample(text: string): string {
  if (text.length <= EXCERPTS * EXCERPT_LENGTH) return text;
  return excerpts(text, EXCERPTS, EXCERPT_LENGTH).join("\n\n").toWellFormed();
}
