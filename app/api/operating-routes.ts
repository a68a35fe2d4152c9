import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { countByStatus } from "../../db/content/reports/counts.js";
import { database, getHealth, healthSchema } from "../../trigger/index.js";
import { reprocessOutsideTrash, requeueOutsideTrash } from "../items/trash.js";
import { type Project, VERSION } from "../server/project.js";
import { createRoutes, INVALID, json, jsonBody, moment, text } from "./routing.js";

export const statsSchema = z.object({
  processing: z.int(),
  completed: z.int(),
  failed: z.int(),
  engine: healthSchema,
});

export const serverSchema = z.object({
  version: z.string(),
  savesContent: z
    .boolean()
    .describe("False when the server runs an application's own tasks, and so takes no links or files."),
  needsToken: z.boolean(),
});

const selectionSchema = z.strictObject({
  itemIds: z.array(text()).optional(),
  reason: text().optional(),
  task: text().optional(),
  host: text().toLowerCase().nullish().describe("Null asks for items with no host, such as uploads."),
  since: moment.optional(),
  until: moment.optional(),
  dryRun: z.boolean().optional().describe("Report what would be done, and do nothing."),
});

const skipped = z.array(z.object({ id: z.string(), why: z.string() }));

const statsRoute = createRoute({
  method: "get",
  path: "/api/stats",
  tags: ["Operating"],
  summary: "Count items by status, and say whether work is moving",
  responses: { 200: json(statsSchema, "The counts, and the engine's health.") },
});

const serverRoute = createRoute({
  method: "get",
  path: "/api/server",
  tags: ["Operating"],
  summary: "Describe this server",
  responses: { 200: json(serverSchema, "What does not change while it runs.") },
});

const requeueRoute = createRoute({
  method: "post",
  path: "/api/requeue",
  tags: ["Operating"],
  summary: "Run failed steps again from their stored input, as bulk work",
  description: "Every condition that is given must hold. `since` and `until` bound the time of failure.",
  request: { body: jsonBody(selectionSchema) },
  responses: { 200: json(z.object({ requeued: z.array(z.string()), skipped }), "The ids of the items."), ...INVALID },
});

const reprocessRoute = createRoute({
  method: "post",
  path: "/api/reprocess",
  tags: ["Operating"],
  summary: "Process completed items again in the background, as bulk work",
  description:
    "`task` and `reason` ask for a step in the item's history. `since` and `until` bound the time of completion.",
  request: { body: jsonBody(selectionSchema) },
  responses: {
    200: json(z.object({ reprocessed: z.array(z.string()), skipped }), "The ids of the items."),
    ...INVALID,
  },
});

export const operatingRoutes = (project: Project, needsToken: boolean) =>
  createRoutes()
    .openapi(statsRoute, async (c) => c.json({ ...(await countByStatus(database())), engine: await getHealth() }, 200))
    .openapi(serverRoute, (c) => c.json({ version: VERSION, savesContent: project.hasOwnTasks, needsToken }, 200))
    .openapi(requeueRoute, async (c) => c.json(await requeueOutsideTrash(c.req.valid("json")), 200))
    .openapi(reprocessRoute, async (c) => c.json(await reprocessOutsideTrash(c.req.valid("json")), 200));
