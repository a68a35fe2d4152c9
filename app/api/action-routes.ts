import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { KINDS } from "../../db/content/facts.js";
import { cancelItem, deleteItem, getItem } from "../../trigger/index.js";
import { keepAnyway, readAgain, reassign, reprocessOne, retry } from "../items/change.js";
import { editLabels } from "../items/labels.js";
import { itemSchema } from "../items/schemas.js";
import { Refusal } from "../refusal.js";
import { existingItem, itemWithContent } from "./existing-item.js";
import { createRoutes, INVALID, itemParams, json, jsonBody, NO_SUCH_ITEM, noSuchItem, refused } from "./routing.js";
import { labelsSchema } from "./save-routes.js";

const ACCEPTED = { 202: json(itemSchema, "The item as it now is.") };

const claimRoute = (action: string, summary: string, conflict: string) =>
  createRoute({
    method: "post",
    path: `/api/items/{id}/${action}`,
    tags: ["Actions"],
    summary,
    request: { params: itemParams },
    responses: { ...ACCEPTED, ...NO_SUCH_ITEM, 409: refused(conflict) },
  });

/** Each takes effect only from one status, and only for one of any number of requests at once. */
const CLAIMS = [
  ["retry", retry, "Retry a failed item, at the step that failed", "Only a failed item can be retried."],
  ["cancel", cancelItem, "Cancel processing", "Only an item that is being processed can be cancelled."],
  [
    "reprocess",
    reprocessOne,
    "Process a completed item again, in the background",
    "Only a completed item can be reprocessed, and only once at a time.",
  ],
] as const;

/** Each reads something that is stored. A completed item stays completed meanwhile. */
const READINGS = [
  [
    "read-again",
    readAgain,
    "Read the stored original again, with no network",
    "It has no stored original, or is being reprocessed.",
  ],
  [
    "keep",
    keepAnyway,
    "Keep a page that was refused as not being the content",
    "It has no refused page, or is being reprocessed.",
  ],
] as const;

const reassignRoute = createRoute({
  method: "post",
  path: "/api/items/{id}/reassign",
  tags: ["Actions"],
  summary: "Give an item another kind, and read its stored page again as that",
  request: { params: itemParams, body: jsonBody(z.strictObject({ kind: z.enum(KINDS) })) },
  responses: { ...ACCEPTED, ...INVALID, ...NO_SUCH_ITEM },
});

const editRoute = createRoute({
  method: "patch",
  path: "/api/items/{id}",
  tags: ["Actions"],
  summary: "Edit an item's title, tags or note",
  request: { params: itemParams, body: jsonBody(labelsSchema) },
  responses: { 200: json(itemSchema, "The item as it now is."), ...INVALID, ...NO_SUCH_ITEM },
});

const deleteRoute = createRoute({
  method: "delete",
  path: "/api/items/{id}",
  tags: ["Actions"],
  summary: "Delete an item with its steps, events and files",
  request: { params: itemParams },
  responses: { 204: { description: "It is gone." }, ...NO_SUCH_ITEM },
});

export const actionRoutes = createRoutes()
  .openapi(reassignRoute, async (c) => {
    const item = await itemWithContent(c.req.valid("param").id);
    await reassign(item.id, c.req.valid("json").kind);
    return c.json(await existingItem(item.id), 202);
  })
  .openapi(editRoute, async (c) => {
    const { id } = await itemWithContent(c.req.valid("param").id);
    await editLabels(id, c.req.valid("json"));
    return c.json(await existingItem(id), 200);
  })
  .openapi(deleteRoute, async (c) => {
    const { id } = c.req.valid("param");
    if (!(await deleteItem(id))) throw noSuchItem(id);
    return c.body(null, 204);
  });

for (const [action, claim, summary, conflict] of CLAIMS) {
  actionRoutes.openapi(claimRoute(action, summary, conflict), async (c) => {
    const { id } = c.req.valid("param");
    if (await claim(id)) return c.json(await existingItem(id), 202);
    const item = await getItem(id);
    throw item ? new Refusal(409, "conflict", `${conflict} This one is ${item.status}.`) : noSuchItem(id);
  });
}

for (const [action, read, summary, conflict] of READINGS) {
  actionRoutes.openapi(claimRoute(action, summary, conflict), async (c) => {
    const { id } = await itemWithContent(c.req.valid("param").id);
    await read(id);
    return c.json(await existingItem(id), 202);
  });
}
