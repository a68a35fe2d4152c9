// An item's labels as requests give them. People type these, so each limit is refused in a sentence.
import { z } from "zod";
import { PERIOD_EXPECTED, parsePeriod, typedDay } from "../../../db/content/dates.js";
import { LABEL_LIMITS, TOO_MANY_TAGS } from "../items/labels.js";
import { text } from "./routing.js";

const limited = (name: "title" | "tag" | "note") =>
  text().max(LABEL_LIMITS[name], `A ${name} can have at most ${LABEL_LIMITS[name].toLocaleString("en")} characters.`);

export const tagSchema = limited("tag");
export const tagsSchema = z.array(tagSchema).max(LABEL_LIMITS.tags, TOO_MANY_TAGS);

const dateSchema = text().transform((typed, context) => {
  if (!typed.trim()) return null;
  const read = typedDay(typed);
  if ("day" in read) return read.day;
  context.addIssue(read.why);
  return z.NEVER;
});

export const periodSchema = text().transform((typed, context) => {
  const period = parsePeriod(typed);
  if (!period) context.addIssue(PERIOD_EXPECTED);
  return period ?? z.NEVER;
});

export const labelsSchema = z.strictObject({
  title: limited("title").nullish(),
  tags: tagsSchema.optional(),
  note: limited("note").nullish(),
  date: dateSchema
    .nullish()
    .describe("The day that the item is from, such as 2024-01-31 or 31 Jan 2024. Empty for none."),
});

export const editSchema = labelsSchema.extend({
  tags: tagsSchema.optional().describe("The whole list, in place of the automatic tags too."),
  addTags: tagsSchema.optional(),
  removeTags: tagsSchema.optional(),
});
