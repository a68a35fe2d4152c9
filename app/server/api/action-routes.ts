import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { KINDS } from "../../../db/content/facts.js";
import { dismissItem, getItem } from "../../../trigger/index.js";
import { itemSchema } from "../../contract/items.js";
import { keepAnyway, readAgain, reassign, reprocessOne, retry } from "../items/change.js";
import { editLabels } from "../items/labels.js";
import { cancel, correctLink, discardReplacement, givePassword } from "../items/resolve.js";
import { deleteForGood } from "../items/trash.js";
import { Refusal } from "../refusal.js";
import { existingItem, itemWithContent } from "./existing-item.js";
import { editSchema } from "./labels.js";
import {
  createRoutes,
  INVALID,
  itemParams,
  json,
  jsonBody,
  NO_SUCH_ITEM,
  noSuchItem,
  notJson,
  refused,
  validated,
} from "./routing.js";
import { linkOf } from "./save-routes.js";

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
  [
    "cancel",
    cancel,
    "Cancel processing or reprocessing",
    "Only an item that is being processed or reprocessed can be cancelled.",
  ],
  [
    "discard",
    discardReplacement,
    "Discard a replacement that could not be read",
    "Only a completed item that is at rest and has a waiting file has one to discard.",
  ],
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
    "Keep a page or file that was refused as not being the content",
    "It has no refused page, or is being reprocessed.",
  ],
] as const;

const NOT_FAILED = "Only a failed item can be retried.";

const correctionSchema = z
  .strictObject({
    url: z.string().optional().describe("The link to fetch from now on, in place of the item's."),
    password: z.string().min(1).max(1000).optional().describe("That of a locked PDF. It is not stored."),
  })
  .refine(({ url, password }) => url === undefined || password === undefined, "Give a url or a password, not both.");

const retryRoute = createRoute({
  ...claimRoute("retry", "Retry a failed item: as it was, at a corrected link, or with a PDF's password", NOT_FAILED),
  // Described and not validated here, so that an empty body is none whatever its Content-Type.
  requestBody: { content: { "application/json": { schema: Object(z.toJSONSchema(correctionSchema)) } } },
});

const NO_FAILURE = "Only an item with a failure can be dismissed.";

const dismissRoute = createRoute({
  ...claimRoute("dismiss", "Take an item's failures out of Failures. Its status stays.", NO_FAILURE),
  responses: { 200: json(itemSchema, "The item as it now is."), ...NO_SUCH_ITEM, 409: refused(NO_FAILURE) },
});

async function retryWith(id: string, { url, password }: z.infer<typeof correctionSchema>): Promise<boolean> {
  if (url === undefined && password === undefined) return retry(id);
  await itemWithContent(id);
  return password === undefined ? correctLink(id, linkOf(url ?? "").url) : givePassword(id, password);
}

/** The item as a claim has left it. A claim that was lost is refused. */
async function afterClaim(id: string, isWon: boolean, conflict: string) {
  if (isWon) return existingItem(id);
  const item = await getItem(id);
  throw item ? new Refusal(409, "conflict", `${conflict} This one is ${item.status}.`) : noSuchItem(id);
}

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
  summary: "Edit an item's title, tags, note or date",
  request: { params: itemParams, body: jsonBody(editSchema) },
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
  .openapi(retryRoute, async (c) => {
    const { id } = c.req.valid("param");
    const body = (await c.req.text()) ? await c.req.json().catch(() => Promise.reject(notJson())) : {};
    return c.json(await afterClaim(id, await retryWith(id, validated(correctionSchema, body)), NOT_FAILED), 202);
  })
  .openapi(dismissRoute, async (c) => {
    const { id } = c.req.valid("param");
    return c.json(await afterClaim(id, await dismissItem(id), NO_FAILURE), 200);
  })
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
    if (!(await deleteForGood(id))) throw noSuchItem(id);
    return c.body(null, 204);
  });

for (const [action, claim, summary, conflict] of CLAIMS) {
  actionRoutes.openapi(claimRoute(action, summary, conflict), async (c) => {
    const { id } = c.req.valid("param");
    return c.json(await afterClaim(id, await claim(id), conflict), 202);
  });
}

for (const [action, read, summary, conflict] of READINGS) {
  actionRoutes.openapi(claimRoute(action, summary, conflict), async (c) => {
    const { id } = await itemWithContent(c.req.valid("param").id);
    await read(id);
    return c.json(await existingItem(id), 202);
  });
}
