// An item's reader and versions, and the trash.
import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { DAYS_IN_TRASH, putInTrash } from "../../../db/content/trash.js";
import { MAX_VERSIONS } from "../../../db/content/versions.js";
import { database, getItem } from "../../../trigger/index.js";
import { itemSchema, matchesSchema, readerSchema, versionSchema } from "../../contract/items.js";
import { restore } from "../items/change.js";
import { readMatches, readReader, readVersions } from "../items/reading.js";
import { emptyTrash, untrash } from "../items/trash.js";
import { Refusal } from "../refusal.js";
import { BY_OWNER } from "./access.js";
import { existingItem, itemWithContent } from "./existing-item.js";
import { createRoutes, INVALID, itemParams, json, NO_SUCH_ITEM, noSuchItem, refused, text } from "./routing.js";

const NO_CONTENT = { 404: refused("There is no such item with content.") };
const noContent = () => new Refusal(404, "not_found", "There is no such item, or it has no content.");

const readerRoute = createRoute({
  method: "get",
  path: "/api/items/{id}/reader",
  tags: ["Items"],
  summary: "Read an item's content as HTML that is safe to show",
  request: {
    params: itemParams,
    query: z.object({ q: text().optional().describe("A search, whose matches are marked.") }),
  },
  responses: { 200: json(readerSchema, "The content."), ...NO_CONTENT },
});

const matchesRoute = createRoute({
  method: "get",
  path: "/api/items/{id}/matches",
  tags: ["Items"],
  summary: "Find where a search matches an item's text, and on which pages",
  request: { params: itemParams, query: z.object({ q: text() }) },
  responses: { 200: json(matchesSchema, "The matches, in order."), ...INVALID, ...NO_CONTENT },
});

const versionsRoute = createRoute({
  method: "get",
  path: "/api/items/{id}/versions",
  tags: ["Items"],
  summary: "List an item's versions, the current one first",
  description: `At most ${MAX_VERSIONS} are kept, and the first always is.`,
  request: { params: itemParams },
  responses: { 200: json(z.object({ versions: z.array(versionSchema) }), "The versions."), ...NO_SUCH_ITEM },
});

const restoreRoute = createRoute({
  method: "post",
  path: "/api/items/{id}/versions/{version}/restore",
  tags: ["Actions"],
  summary: "Make an earlier version the current one, in the background",
  request: { params: itemParams.extend({ version: z.coerce.number().int() }) },
  responses: {
    202: json(itemSchema, "The item as it now is."),
    ...INVALID,
    404: refused("There is no such item or version."),
    409: refused("The item is being reprocessed."),
  },
});

const trashRoute = (action: string, summary: string) =>
  createRoute({
    method: "post",
    path: `/api/items/{id}/${action}`,
    tags: ["Actions"],
    summary,
    request: { params: itemParams },
    responses: { 200: json(itemSchema, "The item as it now is."), ...NO_SUCH_ITEM },
  });

const emptyRoute = createRoute({
  method: "delete",
  path: "/api/trash",
  ...BY_OWNER,
  tags: ["Actions"],
  summary: "Delete every item in the trash",
  responses: { 200: json(z.object({ deleted: z.int() }), "How many items are gone.") },
});

export const contentRoutes = createRoutes()
  .openapi(readerRoute, async (c) => {
    const reader = await readReader(c.req.valid("param").id, c.req.valid("query").q);
    if (!reader) throw noContent();
    return c.json(reader, 200);
  })
  .openapi(matchesRoute, async (c) => {
    const matches = await readMatches(c.req.valid("param").id, c.req.valid("query").q);
    if (!matches) throw noContent();
    return c.json(matches, 200);
  })
  .openapi(versionsRoute, async (c) => {
    const { id } = c.req.valid("param");
    const versions = await readVersions(id);
    if (versions.length === 0 && !(await getItem(id))) throw noSuchItem(id);
    return c.json({ versions }, 200);
  })
  .openapi(restoreRoute, async (c) => {
    const { id, version } = c.req.valid("param");
    await itemWithContent(id);
    await restore(id, version);
    return c.json(await existingItem(id), 202);
  })
  .openapi(trashRoute("trash", `Move an item to the trash, which keeps it for ${DAYS_IN_TRASH} days`), async (c) => {
    const { id } = c.req.valid("param");
    await putInTrash(database(), [id]);
    return c.json(await existingItem(id), 200);
  })
  .openapi(trashRoute("untrash", "Take an item out of the trash"), async (c) => {
    const { id } = c.req.valid("param");
    await untrash(id);
    return c.json(await existingItem(id), 200);
  })
  .openapi(emptyRoute, async (c) => c.json({ deleted: await emptyTrash(c.var.scope) }, 200));
