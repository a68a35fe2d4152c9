// What Intake's own tasks make of an item. The ledger knows none of this.
import { sql } from "drizzle-orm";
import { boolean, customType, index, integer, jsonb, primaryKey, text, uniqueIndex } from "drizzle-orm/pg-core";
import { intake, time } from "../../ledger/schema/columns.js";
import { DEFAULT_OWNER, items } from "../../ledger/schema/items.js";
import { type Facts, KINDS } from "../facts.js";

const tsvector = customType<{ data: string }>({ dataType: () => "tsvector" });

const itemId = () => text("item_id").references(() => items.id, { onDelete: "cascade" });

/** What the text alone does not say. */
export type Layout = {
  /** A page's main content with its structure, not yet sanitised. */
  html?: string;
  /** The addresses of the pictures to store for it. */
  pictures?: string[];
  /** Where each page of a PDF begins in the text, in UTF-16 offsets. */
  pageStarts?: number[];
};

/** Raising it, with the migration that follows from that, has every stored item indexed again. */
export const TERMS_VERSION = 1;

/** The item's terms were made by earlier rules. The number is written out, so that the planner knows its index. */
export const isOutdated = sql.raw(`terms_version < ${TERMS_VERSION}`);

export const contents = intake.table(
  "contents",
  {
    itemId: itemId().primaryKey(),
    /** The item's, repeated here because each owner can have a source once. */
    owner: text("owner").notNull().default(DEFAULT_OWNER),
    /** A hash of the link or of the file, by which a second save finds this item. */
    sourceKey: text("source_key"),

    // What the user gave. No task writes these.
    url: text("url"),
    fileName: text("file_name"),
    forcedKind: text("forced_kind", { enum: KINDS }),
    ownTitle: text("own_title"),
    ownTags: jsonb("own_tags").$type<string[]>().notNull(),
    /** Automatic tags that the user has taken off. Neither a task nor an import brings them back. */
    removedTags: jsonb("removed_tags").$type<string[]>().notNull().default([]),
    /** The user has given the whole list in place of the automatic tags, so none are added to it any more. */
    tagsAreEdited: boolean("tags_are_edited").notNull().default(false),
    note: text("note"),

    // What the last step published. Null until then.
    facts: jsonb("facts").$type<Facts>(),
    text: text("text"),
    layout: jsonb("layout").$type<Layout>(),
    /** The number of the current version. The others are in `versions`. */
    version: integer("version").notNull().default(1),

    // Derived from the above, for filters and search.
    kind: text("kind", { enum: KINDS }),
    tags: jsonb("tags").$type<string[]>().notNull(),
    /** The terms of the title, tags and source. Small, so that all matches can be sorted by it. */
    labelTerms: tsvector("label_terms").notNull(),
    textTerms: tsvector("text_terms").notNull().default(sql`''`),
    /** The text's terms in their order, each between spaces, in which phrases are found. */
    textWords: text("text_words").notNull().default(""),
    termsVersion: integer("terms_version").notNull().default(TERMS_VERSION),
  },
  (content) => [
    uniqueIndex("contents_one_a_source").on(content.sourceKey, content.owner),
    index("contents_by_kind").on(content.kind),
    index("contents_by_term").using("gin", sql`(label_terms || text_terms)`),
    index("contents_by_title_term").using("gin", sql`ts_filter(label_terms, '{a,b}')`),
    index("contents_outdated").on(content.itemId).where(isOutdated),
  ],
);

/** `contents.tags`, a row a tag. It has no table of tags beside it, whose rows every save would have to lock. */
export const taggings = intake.table(
  "taggings",
  {
    itemId: text("item_id")
      .notNull()
      .references(() => contents.itemId, { onDelete: "cascade" }),
    name: text("name").notNull(),
    /** The name's `tagKey`. Null only between a migration and the server's next start. */
    key: text("key"),
    isOwn: boolean("is_own").notNull(),
    owner: text("owner").notNull(),
  },
  (tagging) => [
    primaryKey({ columns: [tagging.itemId, tagging.name] }),
    index("taggings_by_key").on(tagging.key, tagging.owner, tagging.isOwn, tagging.itemId),
    index("taggings_own").on(tagging.key, tagging.owner, tagging.itemId).where(sql`is_own`),
  ],
);

/** What earlier steps have found, until the last step publishes it. So a failed re-run changes no content. */
export const drafts = intake.table("drafts", {
  itemId: itemId().primaryKey(),
  facts: jsonb("facts").$type<Facts>().notNull(),
  text: text("text").notNull(),
  layout: jsonb("layout").$type<Layout>(),
});

/** What was read from each of an item's originals but the current one. They are numbered from 1, as they came. */
export const versions = intake.table(
  "versions",
  {
    itemId: itemId().notNull(),
    number: integer("number").notNull(),
    facts: jsonb("facts").$type<Facts>().notNull(),
    text: text("text"),
    layout: jsonb("layout").$type<Layout>(),
  },
  (version) => [primaryKey({ columns: [version.itemId, version.number] })],
);

/** The items in the trash. One that has expired is about to be deleted, and cannot be taken out. */
export const trash = intake.table("trash", {
  itemId: itemId().primaryKey(),
  expiresAt: time("expires_at").notNull(),
});

export type Content = typeof contents.$inferSelect;
