import { Readable } from "node:stream";
import { normalizeEncoding } from "@exodus/bytes/encoding.js";
import { createRoute } from "@hono/zod-openapi";
import type { Context } from "hono";
import { z } from "zod";
import { DATE_ORDERS } from "../../../db/content/dates.js";
import { countLeftOut } from "../../../db/content/imports/export-page.js";
import { beginCancelling } from "../../../db/content/imports/phases.js";
import { database } from "../../../trigger/index.js";
import {
  EXPORT_FORMATS,
  exportSummarySchema,
  type ImportSummary,
  importListSchema,
  importSchema,
  importSummarySchema,
  PASSWORDS_HEADER,
} from "../../contract/imports.js";
import { exportItems } from "../exports/export-items.js";
import { FORMATS } from "../exports/formats.js";
import { advanceImport } from "../imports/advance.js";
import type { ImportFile } from "../imports/files/row.js";
import { readImports, readSummary, withRemarks } from "../imports/read.js";
import { startImport } from "../imports/start.js";
import { expectOwnTasks, type Project } from "../project.js";
import { Refusal } from "../refusal.js";
import { BY_OWNER } from "./access.js";
import { fileForm, receiveFile } from "./multipart.js";
import { createRoutes, type Env, INVALID, json, noSuchImport, refused, text, validated } from "./routing.js";

const tags = ["Import and export"];
const params = z.object({ id: text() });
const NO_SUCH_IMPORT = { 404: refused("There is no such import.") };
const encodingSchema = z
  .string()
  .transform((name) => normalizeEncoding(name) ?? "replacement")
  .refine((name) => name !== "replacement", "Name one such as utf-8, windows-1252, shift_jis or macintosh.");
const fieldsSchema = z.object({ dates: z.enum(DATE_ORDERS).optional(), encoding: encodingSchema.optional() });

const importRoute = createRoute({
  method: "post",
  path: "/api/imports",
  ...BY_OWNER,
  tags,
  summary: "Import bookmarks, a CSV, a list of links, an export or a zip of them",
  request: {
    query: z.object({
      wait: z.enum(["true", "false"]).optional().describe("`false` asks for a reply as soon as the rows are stored."),
    }),
    body: {
      required: true,
      content: fileForm({
        dates: { type: "string", description: "`day-first` or `month-first`, if 1/2/2024 could be either." },
        encoding: { type: "string", description: "Such as `windows-1251`. By default it is detected." },
      }),
    },
  },
  responses: {
    201: json(importSchema, "Every row has its outcome. The items are processed from here on."),
    202: json(importSchema, "With `wait=false`: the rows are stored, and are being added."),
    400: refused("The file cannot be read, or has no links. Nothing was imported."),
    413: refused("The file is too large, or has too many rows."),
  },
});

const listRoute = createRoute({
  method: "get",
  path: "/api/imports",
  ...BY_OWNER,
  tags,
  summary: "List the latest imports, with their progress",
  responses: { 200: json(importListSchema, "The latest 50.") },
});

const getRoute = createRoute({
  method: "get",
  path: "/api/imports/{id}",
  tags,
  summary: "Read an import, with its rejected rows, warnings and merged rows",
  request: { params },
  responses: { 200: json(importSchema, "The import."), ...NO_SUCH_IMPORT },
});

const summaryRoute = createRoute({
  method: "get",
  path: "/api/imports/{id}/summary",
  tags,
  summary: "Read an import's progress",
  request: { params },
  responses: { 200: json(importSummarySchema, "The import, without its rows."), ...NO_SUCH_IMPORT },
});

const cancelRoute = createRoute({
  method: "post",
  path: "/api/imports/{id}/cancel",
  tags,
  summary: "Cancel an import, and delete its unprocessed items",
  request: { params },
  responses: {
    200: json(importSchema, "It is cancelled."),
    ...NO_SUCH_IMPORT,
    409: refused("It had already finished."),
  },
});

const exportRoute = createRoute({
  method: "get",
  path: "/api/export",
  ...BY_OWNER,
  tags,
  summary: "Download every item",
  request: {
    query: z.object({
      format: z.enum(EXPORT_FORMATS).default("json"),
      passwords: z.enum(["true", "false"]).optional().describe("`true` keeps the passwords in links."),
    }),
  },
  responses: {
    200: {
      description: "A file that can be imported again.",
      headers: {
        [PASSWORDS_HEADER]: { description: "How many links lost their password.", schema: { type: "integer" } },
      },
    },
    ...INVALID,
  },
});

const exportSummaryRoute = createRoute({
  method: "get",
  path: "/api/export/summary",
  ...BY_OWNER,
  tags,
  summary: "Count what an export leaves out",
  responses: { 200: json(exportSummarySchema, "The counts.") },
});

async function existingSummary(id: string): Promise<ImportSummary> {
  const found = await readSummary(id);
  if (!found) throw noSuchImport(id);
  return found;
}

const existingImport = async (id: string) => withRemarks(await existingSummary(id));

async function collect(name: string, source: AsyncIterable<Uint8Array>): Promise<ImportFile> {
  const pieces = [];
  for await (const piece of source) pieces.push(piece);
  return { name, bytes: Buffer.concat(pieces) };
}

/** A function of its own, so that the file's memory is freed before its rows are added. */
async function receiveImport(c: Context<Env>): Promise<string> {
  const { file, fields } = await receiveFile(c, collect);
  const options = validated(fieldsSchema, Object.fromEntries([...fields].filter(([, value]) => value)));
  return startImport(file, { ...options, ...c.var.scope });
}

export const importRoutes = (project: Project) =>
  createRoutes()
    .openapi(importRoute, async (c) => {
      expectOwnTasks(project);
      const id = await receiveImport(c);
      const adding = advanceImport(id);
      if (c.req.valid("query").wait === "false") {
        // The server's upkeep takes up an import that has met an error, and logs it if it stays.
        adding.catch(() => {});
        return c.json(await existingImport(id), 202);
      }
      await adding;
      return c.json(await existingImport(id), 201);
    })
    .openapi(listRoute, async (c) => c.json({ imports: await readImports(c.var.scope) }, 200))
    .openapi(getRoute, async (c) => c.json(await existingImport(c.req.valid("param").id), 200))
    .openapi(summaryRoute, async (c) => c.json(await existingSummary(c.req.valid("param").id), 200))
    .openapi(cancelRoute, async (c) => {
      const { id, state } = await existingSummary(c.req.valid("param").id);
      if (state === "finished")
        throw new Refusal(409, "conflict", "The import has finished, so nothing is left to cancel.");
      await beginCancelling(database(), id);
      await advanceImport(id);
      return c.json(await existingImport(id), 200);
    })
    .openapi(exportSummaryRoute, async (c) => c.json(await countLeftOut(database(), c.var.scope), 200))
    .openapi(exportRoute, async (c) => {
      const { format, passwords } = c.req.valid("query");
      const keepsPasswords = passwords === "true";
      const leftOut = keepsPasswords ? 0 : (await countLeftOut(database(), c.var.scope)).passwords;
      const pieces = await exportItems({ format, keepsPasswords, scope: c.var.scope });
      return c.body(Readable.toWeb(Readable.from(pieces, { objectMode: false })) as ReadableStream, 200, {
        [PASSWORDS_HEADER]: String(leftOut),
        "content-type": `${FORMATS[format].mediaType}; charset=utf-8`,
        "content-disposition": `attachment; filename="intake-${new Date().toISOString().slice(0, 10)}.${format}"`,
      });
    });
