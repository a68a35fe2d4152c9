import { Readable } from "node:stream";
import { createRoute } from "@hono/zod-openapi";
import { create as contentDisposition } from "content-disposition";
import type { Context } from "hono";
import { z } from "zod";
import { findCoverId } from "../../../db/content/cards.js";
import { findFileById, readBytes, readChunks, type StoredFile } from "../../../db/content/files.js";
import { findShownOriginal } from "../../../db/content/readings.js";
import { database } from "../../../trigger/index.js";
import { unpackPages } from "../../../trigger/tasks/shared/stored-pages.js";
import { itemSchema } from "../../contract/items.js";
import { removeOwnCover, replaceFile, swapCover } from "../items/change.js";
import { prepareUpload, releaseUpload } from "../items/upload.js";
import { Refusal } from "../refusal.js";
import { existingItem, itemWithContent } from "./existing-item.js";
import { fileForm, receiveFile } from "./multipart.js";
import { createRoutes, INVALID, itemParams, json, NO_SUCH_ITEM, refused } from "./routing.js";

const getRoute = (what: string, summary: string) =>
  createRoute({
    method: "get",
    path: `/api/items/{id}/${what}`,
    tags: ["Files"],
    summary,
    request: { params: itemParams },
    responses: { 200: { description: "The bytes." }, 404: refused(`There is no such item, or it has no ${what}.`) },
  });

const putRoute = (what: string, summary: string) =>
  createRoute({
    method: "put",
    path: `/api/items/{id}/${what}`,
    tags: ["Files"],
    summary,
    request: { params: itemParams, body: { required: true, content: fileForm() } },
    responses: {
      202: json(itemSchema, "The item as it now is."),
      ...INVALID,
      ...NO_SUCH_ITEM,
      409: refused("The item is an application's own."),
      413: refused("The file is too large."),
    },
  });

const pictureRoute = createRoute({
  method: "get",
  path: "/api/items/{id}/pictures/{picture}",
  tags: ["Files"],
  summary: "Fetch a picture that the reader shows",
  request: { params: itemParams.extend({ picture: z.uuid() }) },
  responses: { 200: { description: "The bytes." }, ...INVALID, 404: refused("The item has no such picture.") },
});

const removeCoverRoute = createRoute({
  method: "delete",
  path: "/api/items/{id}/cover",
  tags: ["Files"],
  summary: "Undo a swap of the cover",
  request: { params: itemParams },
  responses: { 200: json(itemSchema, "The item, with the cover that Intake found."), ...NO_SUCH_ITEM },
});

const missing = (what: string) => new Refusal(404, "not_found", `There is no such item, or it has no ${what}.`);

/** A stranger's bytes must never run as a page of this origin. A drawing in SVG needs its own styles. */
const INERT = { "content-security-policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'" };
/** For that session alone, or the browser would give it to whoever sits down next, without asking. */
const FOR_GOOD = { "cache-control": "private, max-age=31536000, immutable", vary: "cookie, authorization" };

function send(c: Context, file: StoredFile, headers: Record<string, string>): Response {
  const bytes = Readable.toWeb(Readable.from(readChunks(database(), file), { objectMode: false })) as ReadableStream;
  const type = file.mediaType ?? "application/octet-stream";
  return c.body(bytes, 200, { "content-type": type, "content-length": String(file.size), ...INERT, ...headers });
}

async function sendOriginal(c: Context, file: StoredFile): Promise<Response> {
  if (!file.pageList) {
    // The dashboard needs a PDF each time that it is opened, and a scan may be 100 MB.
    const kept = { etag: `"${file.id}"`, "cache-control": "private, no-cache" };
    if (c.req.header("if-none-match") === kept.etag) return c.body(null, 304, { ...kept, ...INERT });
    return send(c, file, { ...kept, "content-disposition": contentDisposition(file.name ?? "original") });
  }
  const [{ bytes, url }] = await unpackPages(await readBytes(database(), file), file.pageList);
  const type = file.mediaType ?? "text/html";
  const name = file.name ?? `${new URL(url).hostname}.${/html|xml/.test(type) ? "html" : "txt"}`;
  return c.body(new Uint8Array(bytes), 200, {
    "content-type": type,
    "content-disposition": contentDisposition(name),
    ...INERT,
  });
}

export const fileRoutes = createRoutes()
  .openapi(getRoute("file", "Download the original. Of a page, the bytes as they were fetched"), async (c) => {
    const file = await findShownOriginal(database(), c.req.valid("param").id);
    if (!file) throw missing("file");
    return sendOriginal(c, file);
  })
  .openapi(getRoute("cover", "Fetch the cover"), async (c) => {
    const coverId = await findCoverId(database(), c.req.valid("param").id);
    const file = coverId && (await findFileById(database(), coverId));
    if (!file) throw missing("cover");
    return send(c, file, c.req.query("v") === file.id ? FOR_GOOD : {});
  })
  .openapi(pictureRoute, async (c) => {
    const { id, picture } = c.req.valid("param");
    const file = await findFileById(database(), picture);
    if (file?.itemId !== id || (file.role !== "picture" && file.role !== "cover")) throw missing("such picture");
    return send(c, file, FOR_GOOD);
  })
  .openapi(removeCoverRoute, async (c) => {
    const { id } = await itemWithContent(c.req.valid("param").id);
    await removeOwnCover(id);
    return c.json(await existingItem(id), 200);
  });

const CHANGES = [
  ["file", replaceFile, "Give the item a new original, which becomes current once it has been read"],
  ["cover", swapCover, "Swap the cover, in the background"],
] as const;

for (const [what, change, summary] of CHANGES) {
  fileRoutes.openapi(putRoute(what, summary), async (c) => {
    const { id } = await itemWithContent(c.req.valid("param").id);
    const { file } = await receiveFile(c, prepareUpload, releaseUpload);
    await change(id, file).finally(() => releaseUpload(file));
    return c.json(await existingItem(id), 202);
  });
}
