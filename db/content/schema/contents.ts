// What Intake's own tasks make of an item. The ledger knows none of this.
import { sql } from "drizzle-orm";
import {
  boolean,
  check,
  customType,
  date,
  foreignKey,
  index,
  integer,
  jsonb,
  primaryKey,
  text,
  unique,
  uniqueIndex,
  uuid,
} from "drizzle-orm/pg-core";
import { intake, sequence, time } from "../../ledger/schema/columns.js";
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
  /** The address of the picture that its cover is made from. */
  cover?: string;
  /** Where each page of a PDF begins in the text, in UTF-16 offsets. */
  pageStarts?: number[];
};

/** What the steps have found in an original so far. Nothing that the user has changes until it is published. */
export type Draft = { facts: Facts; text: string; layout?: Layout | null };

/**
 * A reading is an original with all that was derived from it. Its files, which are the original, the cover and the
 * pictures, name it and are deleted with it. Only a page that Intake 0.1 saved has no original.
 */
export const readings = intake.table(
  "readings",
  {
    id: uuid("id").primaryKey(),
    seq: sequence(),
    itemId: itemId().notNull(),
    /** Publishing makes it a version, and numbers it from 1. Until then it is unpublished, and the next four are null. */
    number: integer("number"),
    facts: jsonb("facts").$type<Facts>(),
    text: text("text"),
    layout: jsonb("layout").$type<Layout>(),
    /** When it last became the current version. Null if that was before Intake recorded it. */
    chosenAt: time("chosen_at"),
    /** Set on at most one of an item's readings: the one that its steps are working on. */
    draft: jsonb("draft").$type<Draft>(),
    /** `refused`: it was judged not to be the content. `kept`: the user wants it anyway. */
    verdict: text("verdict", { enum: ["refused", "kept"] }),
  },
  (reading) => [
    unique("readings_one_a_number").on(reading.itemId, reading.number),
    check("readings_have_facts_once_published", sql`(number is null) = (facts is null)`),
    check("readings_are_not_published_while_refused", sql`number is null or verdict is distinct from 'refused'`),
  ],
);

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
    /** The day that the item is from, such as a letter's. */
    ownDate: date("own_date"),

    /** The number of the reading that the item shows. Null until one has been published. */
    version: integer("version"),

    // Derived from the above and from that reading, for lists, filters and search.
    facts: jsonb("facts").$type<Facts>(),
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
    foreignKey({
      name: "contents_point_at_a_reading",
      columns: [content.itemId, content.version],
      foreignColumns: [readings.itemId, readings.number],
    }),
    uniqueIndex("contents_one_a_source").on(content.sourceKey, content.owner),
    index("contents_by_kind").on(content.kind),
    index("contents_by_date").on(content.ownDate).where(sql`own_date is not null`),
    index("contents_by_owner_and_date").on(content.owner, content.ownDate).where(sql`own_date is not null`),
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

/** How an owner's items get their automatic tags. One with no row has the defaults. */
export const tagSettings = intake.table("tag_settings", {
  owner: text("owner").primaryKey(),
  /** They are chosen only among the tags that the owner has given. */
  ownOnly: boolean("own_only").notNull(),
});

/** The items in the trash. One that has expired is about to be deleted, and cannot be taken out. */
export const trash = intake.table("trash", {
  itemId: itemId().primaryKey(),
  expiresAt: time("expires_at").notNull(),
});

export type Reading = typeof readings.$inferSelect;
export type Content = typeof contents.$inferSelect;
