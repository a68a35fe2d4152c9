import { Readable } from "node:stream";
import { createRoute } from "@hono/zod-openapi";
import { create as contentDisposition } from "content-disposition";
import type { Context } from "hono";
import { findFile, readChunks } from "../../db/content/files.js";
import type { FileRole } from "../../db/content/schema/files.js";
import { database } from "../../trigger/index.js";
import { replaceFile, swapCover } from "../items/change.js";
import { itemSchema } from "../items/schemas.js";
import { releaseUpload, stageUpload } from "../items/upload.js";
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
      413: refused("The file is too large."),
    },
  });

async function fileOf(itemId: string, what: string, roles: FileRole[]) {
  const file = await findFile(database(), itemId, roles);
  if (!file) throw new Refusal(404, "not_found", `There is no such item, or it has no ${what}.`);
  return file;
}

function send(c: Context, file: Awaited<ReturnType<typeof fileOf>>, headers: Record<string, string>): Response {
  const bytes = Readable.toWeb(Readable.from(readChunks(database(), file), { objectMode: false })) as ReadableStream;
  return c.body(bytes, 200, {
    "content-type": file.mediaType ?? "application/octet-stream",
    "content-length": String(file.size),
    // A stranger's bytes must never run as a page of this origin.
    "content-security-policy": "sandbox; default-src 'none'",
    ...headers,
  });
}

export const fileRoutes = createRoutes()
  .openapi(getRoute("file", "Download the original"), async (c) => {
    const file = await fileOf(c.req.valid("param").id, "file", ["original"]);
    return send(c, file, { "content-disposition": contentDisposition(file.name ?? "original") });
  })
  .openapi(getRoute("cover", "Fetch the cover"), async (c) => {
    const file = await fileOf(c.req.valid("param").id, "cover", ["own_cover", "cover"]);
    return send(
      c,
      file,
      c.req.query("v") === file.id ? { "cache-control": "private, max-age=31536000, immutable" } : {},
    );
  });

const CHANGES = [
  ["file", replaceFile, "Replace the file, and process the item again"],
  ["cover", swapCover, "Swap the cover, in the background"],
] as const;

for (const [what, change, summary] of CHANGES) {
  fileRoutes.openapi(putRoute(what, summary), async (c) => {
    const { id } = await itemWithContent(c.req.valid("param").id);
    const { file } = await receiveFile(c, stageUpload, releaseUpload);
    await change(id, file).finally(() => releaseUpload(file));
    return c.json(await existingItem(id), 202);
  });
}
