import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { countByReason, countByStatus } from "../../db/content/reports/counts.js";
import { database, getHealth, healthSchema } from "../../trigger/index.js";
import { dismissOutsideTrash, reprocessOutsideTrash, requeueOutsideTrash } from "../items/trash.js";
import type { Config } from "../server/config.js";
import { databaseIdOf } from "../server/database-id.js";
import { type Project, VERSION } from "../server/project.js";
import { holdRoutes } from "./hold-routes.js";
import { createRoutes, INVALID, json, jsonBody } from "./routing.js";
import { selectionSchema } from "./selection.js";

export const statsSchema = z.object({
  processing: z.int(),
  completed: z.int(),
  failed: z.int(),
  unresolved: z.int().describe("The failed items that have not been dismissed."),
  engine: healthSchema,
});

export const serverSchema = z.object({
  version: z.string(),
  savesContent: z
    .boolean()
    .describe("False when the server runs an application's own tasks, and so takes no links or files."),
  needsToken: z.boolean(),
  databaseId: z.string().describe("A hash of where its database is, by which `intake doctor` knows its own server."),
});

const bulkSchema = selectionSchema.extend({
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
  description:
    "Every condition that is given must hold. `since` and `until` bound the time of failure. " +
    "An item whose failed step kept no input starts over from its link or file.",
  request: { body: jsonBody(bulkSchema) },
  responses: { 200: json(z.object({ requeued: z.array(z.string()), skipped }), "The ids of the items."), ...INVALID },
});

const dismissRoute = createRoute({
  method: "post",
  path: "/api/dismiss",
  tags: ["Operating"],
  summary: "Dismiss the failures that a requeue would take",
  description: "Their items stay failed and findable, and leave `/api/failures`.",
  request: { body: jsonBody(bulkSchema) },
  responses: { 200: json(z.object({ dismissed: z.array(z.string()), skipped }), "The ids of the items."), ...INVALID },
});

const reprocessRoute = createRoute({
  method: "post",
  path: "/api/reprocess",
  tags: ["Operating"],
  summary: "Process completed items again in the background, as bulk work",
  description:
    "`task` and `reason` ask for a step in the item's history. `since` and `until` bound the time of completion.",
  request: { body: jsonBody(bulkSchema) },
  responses: {
    200: json(z.object({ reprocessed: z.array(z.string()), skipped }), "The ids of the items."),
    ...INVALID,
  },
});

async function readStats(): Promise<z.infer<typeof statsSchema>> {
  const unresolved = (await countByReason(database())).reduce((sum, { items }) => sum + items, 0);
  return { ...(await countByStatus(database())), unresolved, engine: await getHealth() };
}

const describeServer = (project: Project, config: Config): z.infer<typeof serverSchema> => ({
  version: VERSION,
  savesContent: project.hasOwnTasks,
  needsToken: Boolean(config.token),
  databaseId: databaseIdOf(config),
});

export const operatingRoutes = (project: Project, config: Config) =>
  createRoutes()
    .openapi(statsRoute, async (c) => c.json(await readStats(), 200))
    .openapi(serverRoute, (c) => c.json(describeServer(project, config), 200))
    .openapi(requeueRoute, async (c) => c.json(await requeueOutsideTrash(c.req.valid("json")), 200))
    .openapi(dismissRoute, async (c) => c.json(await dismissOutsideTrash(c.req.valid("json")), 200))
    .openapi(reprocessRoute, async (c) => c.json(await reprocessOutsideTrash(c.req.valid("json")), 200))
    .route("/", holdRoutes);
