// An item's labels as requests give them. People type these, so each limit is refused in a sentence.
import { z } from "zod";
import { LABEL_LIMITS, TOO_MANY_TAGS } from "../items/labels.js";
import { text } from "./routing.js";

const limited = (name: "title" | "tag" | "note") =>
  text().max(LABEL_LIMITS[name], `A ${name} can have at most ${LABEL_LIMITS[name].toLocaleString("en")} characters.`);

export const tagSchema = limited("tag");
export const tagsSchema = z.array(tagSchema).max(LABEL_LIMITS.tags, TOO_MANY_TAGS);

export const labelsSchema = z.strictObject({
  title: limited("title").nullish(),
  tags: tagsSchema.optional(),
  note: limited("note").nullish(),
});

export const editSchema = labelsSchema.extend({
  tags: tagsSchema.optional().describe("The whole list, in place of the automatic tags too."),
  addTags: tagsSchema.optional(),
  removeTags: tagsSchema.optional(),
});
