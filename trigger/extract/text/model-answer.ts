import { z } from "zod";
import { shorten } from "./excerpts.js";
import { MAX_SUMMARY_LENGTH } from "./summary.js";
import { MAX_TAGS } from "./tags.js";

export type ModelAnswer = { tags: string[]; summary: string | null };

const MAX_TAG_LENGTH = 50;

/** Some servers give a list of parts. Those that are not the answer, such as a model's reasoning, are of other types. */
const partSchema = z.union([
  z.string(),
  z.object({ type: z.enum(["text", "output_text"]).optional(), text: z.string() }).transform(({ text }) => text),
]);
const contentSchema = z.union([z.array(partSchema.catch("")).transform((parts) => parts.join("")), partSchema]);
const completionSchema = z.object({ choices: z.array(z.object({ message: z.object({ content: contentSchema }) })) });

const answerSchema = z.object({
  tags: z.union([z.array(z.coerce.string()), z.string().transform((list) => list.split(/[,，、]/))]),
  summary: z.string().nullish(),
});

// An object with no other inside it. Braces within its strings do not count.
const FLAT_OBJECT = /\{\s*"(?:[^"\\]|\\.)*"(?:[^{}"]|"(?:[^"\\]|\\.)*")*\}/gs;

/** Finds tags and a summary in the body of a chat completion, whatever fences, chatter or reasoning surround them. */
export function parseModelAnswer(body: string): ModelAnswer | undefined {
  const content = completionSchema.safeParse(parseJson(body)).data?.choices[0]?.message.content ?? "";
  // The last one, because a model that thinks aloud writes drafts first.
  const answer = content
    .match(FLAT_OBJECT)
    ?.map((candidate) => answerSchema.safeParse(parseJson(tidy(candidate))).data)
    .findLast(Boolean);
  if (!answer) return undefined;

  const tags = answer.tags
    .map((tag) => tidy(tag).replace(/^#/, "").toLowerCase())
    .filter((tag) => tag && tag.length <= MAX_TAG_LENGTH);
  return {
    tags: [...new Set(tags)].slice(0, MAX_TAGS),
    summary: shorten(tidy(answer.summary ?? ""), MAX_SUMMARY_LENGTH) || null,
  };
}

function tidy(text: string): string {
  return text
    .toWellFormed()
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
