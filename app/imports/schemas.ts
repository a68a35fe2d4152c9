// Imports as the API gives them. The dashboard and the command line take their types from here.
import { z } from "zod";

export const IMPORT_STATES = ["adding", "processing", "finished", "cancelling", "cancelled"] as const;
export const EXPORT_FORMATS = ["json", "html", "csv"] as const;

const count = z.int().nonnegative();

const remarkSchema = z.object({
  row: z.int().describe("As a spreadsheet numbers it in a CSV, the place among the items in JSON, or else the line."),
  why: z.string(),
});

export const importSummarySchema = z
  .object({
    id: z.string(),
    fileName: z.string().nullable(),
    createdAt: z.iso.datetime(),
    state: z
      .enum(IMPORT_STATES)
      .describe("`adding` while rows become items, then `processing` for as long as any of those items is."),
    read: count.describe("The file's rows. Each is added, a duplicate, rejected or waiting."),
    added: count,
    duplicates: count.describe("Rows whose link was already saved. Their tags were added to that item."),
    rejectedCount: count,
    waiting: count.describe("Rows that are yet to be added, or that a cancel came before."),
    items: z
      .object({ processing: count, completed: count, failed: count })
      .describe("The added items that still exist, by status."),
  })
  .meta({ id: "ImportSummary" });

export const importSchema = importSummarySchema
  .extend({
    rejected: z.array(remarkSchema),
    warnings: z.array(remarkSchema).describe("Rows that were taken without a part, such as an unreadable date."),
  })
  .meta({ id: "Import" });

export const importListSchema = z.object({ imports: z.array(importSummarySchema).describe("The newest first.") });

export type Remark = z.infer<typeof remarkSchema>;
export type ImportSummary = z.infer<typeof importSummarySchema>;
export type ImportView = z.infer<typeof importSchema>;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];
