// Imports as the API gives them. The dashboard and the command line take their types from here.
import { z } from "zod";

export const IMPORT_STATES = ["adding", "processing", "finished", "cancelling", "cancelled"] as const;
export const EXPORT_FORMATS = ["json", "html", "csv"] as const;

const count = z.int().nonnegative();

const remarkSchema = z.object({
  row: z
    .int()
    .describe(
      "As a spreadsheet numbers it in a CSV, the place among the items in JSON, or else the line. 0 is the file.",
    ),
  file: z.string().optional().describe("The row's file within a zip."),
  why: z.string(),
});

export const importSummarySchema = z
  .object({
    id: z.string(),
    owner: z.string(),
    fileName: z.string().nullable(),
    encoding: z.string().nullable().describe("What the file was read as, such as `utf-8` or `windows-1252`."),
    createdAt: z.iso.datetime(),
    state: z
      .enum(IMPORT_STATES)
      .describe("`adding` while rows become items, then `processing` for as long as any of those items is."),
    read: count.describe("The file's rows. Each is added, a duplicate, rejected or waiting."),
    added: count,
    duplicates: count.describe("Rows whose link was already saved. Their tags were added to that item."),
    rejectedCount: count,
    warningCount: count,
    removed: count.describe(
      "The added items that have since been deleted, by a cancel or by hand, or are in the trash.",
    ),
    waiting: count.describe("Rows that are yet to be added, or that a cancel came before."),
    waitsFor: z
      .array(z.string())
      .describe("The held dependencies, of `engine.holds` in `/api/stats`, that its items wait for."),
    items: z
      .object({ processing: count, completed: count, failed: count })
      .describe("The added items that still exist, by status."),
  })
  .meta({ id: "ImportSummary" });

export const importSchema = importSummarySchema
  .extend({
    rejected: z.array(remarkSchema),
    warnings: z.array(remarkSchema).describe("What was left out, such as an unreadable date or an unknown column."),
    merged: z.array(remarkSchema).describe("The duplicates."),
  })
  .meta({ id: "Import" });

export const importListSchema = z.object({ imports: z.array(importSummarySchema).describe("The newest first.") });

export const exportSummarySchema = z.object({
  passwords: count.describe("The links with a password, which an export leaves out unless asked."),
  uploads: count.describe("The uploads, which an export lists without their files."),
});

/** The header in which an export says how many passwords it has left out. */
export const PASSWORDS_HEADER = "intake-passwords-left-out";

export type ExportSummary = z.infer<typeof exportSummarySchema>;
export type Remark = z.infer<typeof remarkSchema>;
export type ImportSummary = z.infer<typeof importSummarySchema>;
export type ImportView = z.infer<typeof importSchema>;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];
