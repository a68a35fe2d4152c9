// Files live in Postgres, because deployed workers share no disk.
import { sql } from "drizzle-orm";
import {
  boolean,
  check,
  customType,
  foreignKey,
  index,
  integer,
  jsonb,
  primaryKey,
  text,
  uniqueIndex,
  uuid,
} from "drizzle-orm/pg-core";
import { intake, time } from "../../ledger/schema/columns.js";
import { items } from "../../ledger/schema/items.js";
import { versions } from "./contents.js";

const bytea = customType<{ data: Buffer }>({ dataType: () => "bytea" });

/** An item has at most one file in each role, but for its pictures and the files of its other versions. */
export const FILE_ROLES = [
  "original",
  "cover",
  // These take the place of the two above once the draft is published.
  "draft_original",
  "draft_cover",
  // A page that was judged not to be the content. The user may keep it anyway.
  "refused",
  // A user's picture, and the cover that is made of it.
  "cover_upload",
  "own_cover",
  // A picture for the reader, named by its address. All versions share it.
  "picture",
] as const;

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
    /** Null while the file is staged: being written, outside any transaction. */
    role: text("role", { enum: FILE_ROLES }),
    name: text("name"),
    mediaType: text("media_type"),
    size: integer("size"),
    /** Set on the original and the cover of a version that is not the current one. */
    version: integer("version"),
    /** An original's hash. That of an upload is the source key of an item that has no link. */
    digest: text("digest"),
    /** The user gave it, so it cannot be fetched again. */
    isUpload: boolean("is_upload").notNull().default(false),
    pageList: jsonb("page_list").$type<PageList>(),
    createdAt: time("created_at").notNull().defaultNow(),
  },
  (file) => [
    uniqueIndex("files_one_a_role").on(file.itemId, file.role, sql`coalesce(version, 0)`).where(sql`role <> 'picture'`),
    index("files_by_item").on(file.itemId),
    foreignKey({
      name: "files_of_version",
      columns: [file.itemId, file.version],
      foreignColumns: [versions.itemId, versions.number],
    }).onDelete("cascade"),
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
