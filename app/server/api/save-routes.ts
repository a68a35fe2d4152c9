import { createRoute } from "@hono/zod-openapi";
import type { Context } from "hono";
import { z } from "zod";
import { MAX_INFO_BYTES } from "../../../db/ledger/step-spec.js";
import { cleanText } from "../../../db/text.js";
import { parseLink } from "../../../trigger/extract/link.js";
import { itemSchema, knownItemSchema } from "../../contract/items.js";
import { type Link, type Saved, saveFile, saveLink, saveLinkWithFile } from "../items/save.js";
import { prepareUpload, releaseUpload } from "../items/upload.js";
import { expectOwnTasks, type Project } from "../project.js";
import { Refusal } from "../refusal.js";
import { BY_OWNER } from "./access.js";
import { existingItem } from "./existing-item.js";
import { labelsSchema } from "./labels.js";
import { fileForm, isMultipart, receiveFile } from "./multipart.js";
import { createRoutes, type Env, INVALID, json, refused, validated } from "./routing.js";

const optionsSchema = labelsSchema.extend({
  info: z
    .record(z.string(), z.string())
    .refine(
      (info) => Buffer.byteLength(JSON.stringify(info)) <= MAX_INFO_BYTES,
      `is over the limit of ${MAX_INFO_BYTES / 1024} KB`,
    )
    .optional()
    .describe("Labels that travel with every event of the item."),
  bulk: z.boolean().optional().describe("One of many, which waits behind users' own saves."),
  leaveInTrash: z
    .boolean()
    .optional()
    .describe("If it has an item already, neither take that out of the trash nor retry it."),
});

const linkSchema = optionsSchema.extend({ url: z.string({ error: "expected the link to save, as a string" }) });

/** The same options, as the text fields of a form. */
const fieldsSchema = z.preprocess((fields: URLSearchParams) => {
  const info = fields.get("info");
  return {
    title: fields.get("title"),
    note: fields.get("note"),
    date: fields.get("date"),
    tags: fields.getAll("tags").flatMap((tags) => tags.split(",")),
    bulk: fields.get("bulk") === "true",
    leaveInTrash: fields.get("leaveInTrash") === "true",
    info: info ? parseJson(info) : undefined,
  };
}, optionsSchema);

function parseJson(source: string): unknown {
  try {
    return JSON.parse(source);
  } catch {
    return source;
  }
}

const saveRoute = createRoute({
  method: "post",
  path: "/api/items",
  ...BY_OWNER,
  tags: ["Items"],
  summary: "Save a link or a file",
  request: {
    body: {
      content: {
        "application/json": { schema: linkSchema },
        ...fileForm({
          url: {
            type: "string",
            description: "The link that the file came from. The item is that link's, and it is not fetched.",
          },
          title: { type: "string", description: "The item's own title." },
          tags: { type: "string", description: "Separated by commas." },
          note: { type: "string", description: "A note of your own." },
          date: { type: "string", description: "The day that the item is from." },
          info: { type: "string", description: "A JSON object of strings." },
          bulk: { type: "string", description: "`true` for one of many." },
          leaveInTrash: {
            type: "string",
            description: "`true` to neither take its item out of the trash nor retry it.",
          },
        }),
      },
    },
  },
  responses: {
    201: json(itemSchema, "The new item."),
    200: json(knownItemSchema, "It was already saved. If it had failed, it is being retried."),
    ...INVALID,
    409: refused("The server runs an application's own tasks."),
    413: refused("The file is too large."),
    507: refused("The database's disk is full, or nearly."),
  },
});

export function linkOf(typed: string): Link {
  const link = parseLink(cleanText(typed));
  if (!link.ok) throw new Refusal(400, "invalid_url", link.why);
  return link;
}

async function saveUpload(c: Context<Env>): Promise<Saved> {
  const { file, fields } = await receiveFile(c, prepareUpload, releaseUpload);
  try {
    const options = { ...validated(fieldsSchema, fields), ...c.var.scope };
    const url = fields.get("url");
    return await (url ? saveLinkWithFile(linkOf(url), file, options) : saveFile(file, options));
  } finally {
    await releaseUpload(file);
  }
}

async function saveTyped(c: Context<Env>): Promise<Saved> {
  const { url, ...options } = validated(linkSchema, await c.req.json().catch(() => ({})));
  return saveLink(linkOf(url), { ...options, ...c.var.scope });
}

export const saveRoutes = (project: Project) =>
  createRoutes().openapi(saveRoute, async (c) => {
    expectOwnTasks(project);
    const { id, isNew, wasInTrash } = await (isMultipart(c) ? saveUpload(c) : saveTyped(c));
    const item = await existingItem(id);
    return isNew ? c.json(item, 201) : c.json({ ...item, wasInTrash }, 200);
  });
