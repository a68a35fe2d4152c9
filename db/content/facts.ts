import { z } from "zod";

export const KINDS = ["article", "product", "book", "video", "webpage", "image", "document"] as const;

export type Kind = (typeof KINDS)[number];

/** Each fact, with what a reader gets while it is not known. */
export const factsSchema = z.object({
  kind: z.enum(KINDS).nullable().default(null),
  title: z.string().nullable().default(null),
  tags: z.array(z.string()).default([]),
  language: z.string().nullable().default(null).describe("ISO 639-1"),
  summary: z.string().nullable().default(null),
  description: z.string().nullable().default(null),
  author: z.string().nullable().default(null),
  publishedAt: z.string().nullable().default(null),
  site: z.string().nullable().default(null),
  price: z.object({ amount: z.string(), currency: z.string().nullable() }).nullable().default(null),
  pageCount: z.int().nullable().default(null),
  width: z.int().nullable().default(null).describe("As displayed, after EXIF rotation"),
  height: z.int().nullable().default(null),
  warning: z.string().nullable().default(null).describe("What is missing from the content, and why"),
});

/** What the tasks have found out about an item. */
export type Facts = z.input<typeof factsSchema>;
