// Files live in Postgres, because deployed workers share no disk.
import { sql } from "drizzle-orm";
import {
  boolean,
  check,
  customType,
  index,
  integer,
  jsonb,
  primaryKey,
  text,
  uniqueIndex,
  uuid,
} from "drizzle-orm/pg-core";
import { intake, listOf, time } from "../../ledger/schema/columns.js";
import { items } from "../../ledger/schema/items.js";
import { readings } from "./contents.js";

const bytea = customType<{ data: Buffer }>({ dataType: () => "bytea" });

/** A reading has at most one original and one cover. Its pictures are named by their addresses. */
const READING_ROLES = ["original", "cover", "picture"] as const;

/** The other two are the item's, whichever reading it shows: a user's picture, and the cover that is made of it. */
export const FILE_ROLES = [...READING_ROLES, "cover_upload", "own_cover"] as const;

/** What a file of web pages holds: their bytes one after another, compressed together. */
export type PageList = {
  pages: { url: string; requestedUrl: string; contentType: string | null; size: number }[];
  /** Why the article's further pages are not all here. */
  warning: string | null;
};

export const files = intake.table(
  "files",
  {
    id: uuid("id").primaryKey(),
    itemId: text("item_id").references(() => items.id, { onDelete: "cascade" }),
    readingId: uuid("reading_id").references(() => readings.id, { onDelete: "cascade" }),
    /** Null while the file is staged: being written, outside any transaction. */
    role: text("role", { enum: FILE_ROLES }),
    name: text("name"),
    mediaType: text("media_type"),
    size: integer("size"),
    /** An original's hash. That of an upload is the source key of an item that has no link. */
    digest: text("digest"),
    /** The user gave it, so it cannot be fetched again. */
    isUpload: boolean("is_upload").notNull().default(false),
    pageList: jsonb("page_list").$type<PageList>(),
    createdAt: time("created_at").notNull().defaultNow(),
  },
  (file) => [
    uniqueIndex("files_one_a_role")
      .on(sql`coalesce(reading_id::text, item_id)`, file.role)
      .where(sql`role <> 'picture'`),
    index("files_by_item").on(file.itemId),
    index("files_by_reading").on(file.readingId),
    check("files_of_a_reading_name_it", sql`(role in ${listOf(READING_ROLES)}) = (reading_id is not null)`),
    index("files_staged").on(file.createdAt).where(sql`role is null`),
    check("files_are_whole_once_attached", sql`role is null or num_nonnulls(item_id, media_type, size) = 3`),
  ],
);

const fileId = () =>
  uuid("file_id")
    .notNull()
    .references(() => files.id, { onDelete: "cascade" });

export const fileChunks = intake.table(
  "file_chunks",
  { fileId: fileId(), number: integer("number").notNull(), bytes: bytea("bytes").notNull() },
  (chunk) => [primaryKey({ columns: [chunk.fileId, chunk.number] })],
);

/** A PDF's pages, while it is being read. `text` is null until OCR has read the page. */
export const filePages = intake.table(
  "file_pages",
  { fileId: fileId(), number: integer("number").notNull(), text: text("text") },
  (page) => [primaryKey({ columns: [page.fileId, page.number] })],
);

export type FileRole = (typeof FILE_ROLES)[number];
