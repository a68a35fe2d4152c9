// The library's tags, and changes to many items at once.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { tidyTags, tidyTitle } from "../../../db/content/labels.js";
import { listTags } from "../../../db/content/tag-list.js";
import { readTagSettings, saveTagSettings } from "../../../db/content/tag-settings.js";
import { effectOf, isStateTag } from "../../../db/content/tags.js";
import { DEFAULT_OWNER } from "../../../db/ledger/schema/items.js";
import { database } from "../../../trigger/index.js";
import { replaceTags, tagItems } from "../items/tagging.js";
import { trashItems, untrashItems } from "../items/trash.js";
import { BY_OWNER } from "./access.js";
import { tagSchema, tagsSchema } from "./labels.js";
import { createRoutes, INVALID, json, jsonBody, optional, text } from "./routing.js";
import { skipped } from "./selection.js";

const MAX_ITEMS = 1000;
const itemIds = z.array(text()).max(MAX_ITEMS);

const tagsRoute = createRoute({
  ...BY_OWNER,
  method: "get",
  path: "/api/tags",
  tags: ["Items"],
  summary: "List the user's own tags and then the automatic ones, each with the commonest first",
  request: {
    query: z.object({
      q: optional(text()).describe("Only the tags that contain this."),
      limit: optional(z.coerce.number().int().min(1).max(1_000_000)).describe(
        "By default, all of the own tags and 200 automatic ones.",
      ),
    }),
  },
  responses: {
    200: json(
      z.object({ tags: z.array(z.object({ tag: z.string(), items: z.int(), own: z.boolean() })) }),
      "The tags.",
    ),
    ...INVALID,
  },
});

const settingsSchema = z.strictObject({
  ownOnly: z.boolean().describe("Items that are read from now on get automatic tags only from among the owner's own."),
});

const settingsRoute = createRoute({
  ...BY_OWNER,
  method: "get",
  path: "/api/tags/automatic",
  tags: ["Items"],
  summary: "Read where an owner's automatic tags come from",
  responses: { 200: json(settingsSchema, "The settings."), ...INVALID },
});

const saveSettingsRoute = createRoute({
  ...settingsRoute,
  method: "put",
  tags: ["Actions"],
  summary: "Choose where an owner's automatic tags come from",
  request: { body: jsonBody(settingsSchema) },
});

const changeRoute = <Body extends z.ZodType, Reply extends z.ZodType>(
  path: string,
  summary: string,
  body: Body,
  reply: Reply,
) =>
  createRoute({
    ...BY_OWNER,
    method: "post",
    path,
    tags: ["Actions"],
    summary,
    request: { body: jsonBody(body) },
    responses: { 200: json(reply, "What was done."), ...INVALID },
  });

const tidied = tagsSchema.overwrite(tidyTags);
const someTags = tidied.min(1, "Name at least one tag.");
const itemCount = z.object({ items: z.int().describe("How many items had one of the tags.") });

const renameRoute = changeRoute(
  "/api/tags/rename",
  "Rename tags on every item. To give them the name of another tag merges them with it.",
  z.strictObject({
    tags: someTags,
    to: tagSchema
      .overwrite((tag) => tidyTitle(tag) ?? "")
      .min(1, "The new name is empty.")
      // A merge cannot be undone, and would mix the items with those that were archived or starred before.
      .refine((tag) => !isStateTag(tag), {
        error: ({ input }) => `The tag “${input}” ${effectOf(String(input))} an item. Choose another name.`,
      }),
  }),
  itemCount,
);

const removeRoute = changeRoute(
  "/api/tags/remove",
  "Take tags off every item",
  z.strictObject({ tags: someTags }),
  itemCount,
);

const tagRoute = changeRoute(
  "/api/tag",
  "Add tags to many items, and remove others. `favorite` stars them, and `archive` archives them.",
  z.strictObject({
    itemIds,
    addTags: tidied.optional(),
    removeTags: tidied.optional(),
    restoreTags: tidied
      .optional()
      .describe("Automatic tags that were removed or made one's own, to be automatic again."),
  }),
  z.object({
    changed: z.array(
      z.object({
        id: z.string(),
        added: z.array(z.string()),
        removed: z.array(z.string()),
        wereAutomatic: z.array(z.string()).optional().describe("The automatic tags that are now removed, or own."),
      }),
    ),
    skipped,
  }),
);

const trashRoute = changeRoute(
  "/api/trash",
  "Move many items to the trash",
  z.strictObject({ itemIds }),
  z.object({ trashed: z.array(z.string()), skipped }),
);

const untrashRoute = changeRoute(
  "/api/untrash",
  "Take many items out of the trash",
  z.strictObject({ itemIds }),
  z.object({ untrashed: z.array(z.string()), skipped }),
);

export const organisingRoutes = createRoutes()
  .openapi(tagsRoute, async (c) => c.json({ tags: await listTags(database(), c.req.valid("query"), c.var.scope) }, 200))
  .openapi(settingsRoute, async (c) =>
    c.json(await readTagSettings(database(), c.var.scope.owner ?? DEFAULT_OWNER), 200),
  )
  .openapi(saveSettingsRoute, async (c) => {
    await saveTagSettings(database(), c.var.scope.owner ?? DEFAULT_OWNER, c.req.valid("json"));
    return c.json(c.req.valid("json"), 200);
  })
  .openapi(renameRoute, async (c) => {
    const { tags, to } = c.req.valid("json");
    return c.json({ items: await replaceTags(tags, to, c.var.scope) }, 200);
  })
  .openapi(removeRoute, async (c) =>
    c.json({ items: await replaceTags(c.req.valid("json").tags, undefined, c.var.scope) }, 200),
  )
  .openapi(tagRoute, async (c) => {
    const { itemIds, ...change } = c.req.valid("json");
    return c.json(await tagItems(itemIds, change, c.var.scope), 200);
  })
  .openapi(trashRoute, async (c) => c.json(await trashItems(c.req.valid("json").itemIds, c.var.scope), 200))
  .openapi(untrashRoute, async (c) => c.json(await untrashItems(c.req.valid("json").itemIds, c.var.scope), 200));
