// Files live in Postgres, because deployed workers share no disk.
import { sql } from "drizzle-orm";
import { check, customType, index, integer, primaryKey, text, uniqueIndex, uuid } from "drizzle-orm/pg-core";
import { intake, time } from "../../ledger/schema/columns.js";
import { items } from "../../ledger/schema/items.js";

const bytea = customType<{ data: Buffer }>({ dataType: () => "bytea" });

/** Files found for an item that has content are drafts until they are published. `cover_upload` is a user's picture, before it becomes `own_cover`. */
export const FILE_ROLES = ["original", "cover", "draft_original", "draft_cover", "cover_upload", "own_cover"] as const;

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
    createdAt: time("created_at").notNull().defaultNow(),
  },
  (file) => [
    uniqueIndex("files_one_a_role").on(file.itemId, file.role),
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
