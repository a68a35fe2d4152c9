import { z } from "zod";
import { moment, text } from "./routing.js";

/** Which failures, or completed items, a bulk action takes. */
export const selectionSchema = z.strictObject({
  itemIds: z.array(text()).optional(),
  reason: text().optional(),
  task: text().optional(),
  host: text().toLowerCase().nullish().describe("Null asks for items with no host, such as uploads."),
  thrownAt: text().nullish().describe("Where the error was thrown. Null asks for errors with no such place."),
  since: moment.optional(),
  until: moment.optional(),
});

/** The same in a query string, as JSON, which can tell null from a condition that is left out. */
export const selectionParam = z
  .string()
  .transform((given, context): unknown => {
    try {
      return JSON.parse(given);
    } catch {
      context.addIssue("expected JSON, such as the selection of a group in /api/failures");
      return z.NEVER;
    }
  })
  .pipe(selectionSchema);

/** The items that a bulk action passed over. */
export const skipped = z.array(z.object({ id: z.string(), why: z.string() }));
