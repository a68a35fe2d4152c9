import { sql } from "drizzle-orm";
import { boolean, check, index, integer, jsonb, primaryKey, text } from "drizzle-orm/pg-core";
import { intake, listOf, sequence, time } from "../../ledger/schema/columns.js";
import { DEFAULT_OWNER, items } from "../../ledger/schema/items.js";

/** While its file is `reading`, an import is shown to nobody and adds nothing. */
export const IMPORT_PHASES = ["reading", "adding", "added", "cancelling", "cancelled"] as const;

/** Where a row stands. It has a `file` if it came in a zip. */
export type Place = { row: number; file?: string };
export type Remark = Place & { why: string };
export type RowLabels = { title: string | null; tags: string[]; note: string | null };

/** A row that has passed its checks. */
export type Entry = RowLabels & {
  url: string;
  sourceKey: string;
  place?: Place;
  /** In milliseconds. */
  savedAt?: number;
  /** The item's own date. */
  date?: string;
  /** Its tags are the automatic ones too. */
  isOwnExport?: true;
  tagsAreEdited?: true;
  /** The first row of the file with the same link. */
  repeats?: Place;
  /** What an earlier import made of this row, in another encoding. */
  misread?: RowLabels;
};
export type Batch = { entries: Entry[]; rejected: Remark[]; warnings: Remark[] };

const count = (name: string) => integer(name).notNull().default(0);

export const imports = intake.table(
  "imports",
  {
    id: text("id").primaryKey(),
    seq: sequence(),
    /** Whose items its rows become. */
    owner: text("owner").notNull().default(DEFAULT_OWNER),
    fileName: text("file_name"),
    phase: text("phase", { enum: IMPORT_PHASES }).notNull(),
    /** A hash of the file, by which importing it again in another encoding finds what this import misread. */
    fileHash: text("file_hash"),
    encoding: text("encoding"),
    read: count("read"),
    added: count("added"),
    duplicates: count("duplicates"),
    rejected: count("rejected"),
    warnings: count("warnings"),
    createdAt: time("created_at").notNull().defaultNow(),
  },
  () => [
    check("imports_phase_is_known", sql`phase in ${listOf(IMPORT_PHASES)}`),
    check("imports_count_every_row_once_added", sql`phase <> 'added' or read = added + duplicates + rejected`),
  ],
);

const importId = () =>
  text("import_id")
    .notNull()
    .references(() => imports.id, { onDelete: "cascade" });

export const importBatches = intake.table(
  "import_batches",
  {
    importId: importId(),
    number: integer("number").notNull(),
    /** Null once they have been added, or never will be. */
    entries: jsonb("entries").$type<Entry[]>(),
    rejected: jsonb("rejected").$type<Remark[]>().notNull(),
    warnings: jsonb("warnings").$type<Remark[]>().notNull(),
    /** The duplicates, which are known once the batch has been added. */
    merged: jsonb("merged").$type<Remark[]>().notNull().default([]),
  },
  (batch) => [primaryKey({ columns: [batch.importId, batch.number] })],
);

/** The items that an import added, and those that it found still waiting in another. */
export const importMembers = intake.table(
  "import_members",
  {
    importId: importId(),
    itemId: text("item_id")
      .notNull()
      .references(() => items.id, { onDelete: "cascade" }),
    /** A hash of the labels as the import left them, which tells whether the user has edited them since. */
    labelsHash: text("labels_hash").notNull(),
    /** Another import added the item. */
    isShared: boolean("is_shared").notNull().default(false),
  },
  (member) => [
    primaryKey({ columns: [member.importId, member.itemId] }),
    index("import_members_of_item").on(member.itemId),
  ],
);

export type Import = typeof imports.$inferSelect;
