import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { countByStatus } from "../../../db/content/reports/counts.js";
import { countByReason } from "../../../db/content/reports/failures.js";
import { listOwners, MOST_OWNERS } from "../../../db/content/reports/tallies.js";
import type { Scope } from "../../../db/ledger/reads/item.js";
import { database, healthSchema } from "../../../trigger/index.js";
import { tokenSchema } from "../../contract/access.js";
import type { Config } from "../config.js";
import { databaseIdOf } from "../database-id.js";
import { healthIn } from "../health.js";
import { dismissOutsideTrash, reprocessOutsideTrash, requeueOutsideTrash } from "../items/trash.js";
import { type Project, VERSION } from "../project.js";
import { BY_OWNER, FOR_EVERYONE } from "./access.js";
import type { Caller } from "./caller.js";
import { holdRoutes } from "./hold-routes.js";
import { createRoutes, INVALID, json, jsonBody } from "./routing.js";
import { selectionSchema, skipped } from "./selection.js";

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
  caller: z
    .object({
      isOperator: z.boolean(),
      name: z.string().nullable().describe("Of its named token."),
      ...tokenSchema.pick({ owner: true, readOnly: true }).shape,
    })
    .describe("Who asked."),
  databaseId: z
    .string()
    .nullable()
    .describe("For the operator: a hash of where its database is, by which `intake doctor` knows its own server."),
});

export const ownersSchema = z.object({
  owners: z.array(z.object({ owner: z.string(), items: z.int().describe("Those in the trash included.") })),
});

const bulkSchema = selectionSchema.extend({
  dryRun: z.boolean().optional().describe("Report what would be done, and do nothing."),
});

const statsRoute = createRoute({
  method: "get",
  path: "/api/stats",
  ...BY_OWNER,
  tags: ["Operating"],
  summary: "Count items by status, and say whether work is moving",
  responses: { 200: json(statsSchema, "The counts, and the engine's health.") },
});

const ownersRoute = createRoute({
  method: "get",
  path: "/api/owners",
  ...BY_OWNER,
  tags: ["Operating"],
  summary: "List the owners that have items",
  responses: { 200: json(ownersSchema, `The ${MOST_OWNERS} with the most items, in that order.`) },
});

const serverRoute = createRoute({
  method: "get",
  path: "/api/server",
  ...FOR_EVERYONE,
  tags: ["Operating"],
  summary: "Describe this server, and the caller",
  responses: { 200: json(serverSchema, "What does not change while it runs.") },
});

const requeueRoute = createRoute({
  method: "post",
  path: "/api/requeue",
  ...BY_OWNER,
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
  ...BY_OWNER,
  tags: ["Operating"],
  summary: "Dismiss the failures that a requeue would take",
  description: "Their items stay failed and findable, and leave `/api/failures`.",
  request: { body: jsonBody(bulkSchema) },
  responses: { 200: json(z.object({ dismissed: z.array(z.string()), skipped }), "The ids of the items."), ...INVALID },
});

const reprocessRoute = createRoute({
  method: "post",
  path: "/api/reprocess",
  ...BY_OWNER,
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

async function readStats(scope: Scope): Promise<z.infer<typeof statsSchema>> {
  const unresolved = (await countByReason(database(), scope)).reduce((sum, { items }) => sum + items, 0);
  return { ...(await countByStatus(database(), scope)), unresolved, engine: await healthIn(scope) };
}

const describeServer = (
  project: Project,
  config: Config,
  { isOperator, token, owner, isReadOnly }: Caller,
): z.infer<typeof serverSchema> => ({
  version: VERSION,
  savesContent: project.hasOwnTasks,
  needsToken: Boolean(config.token),
  caller: { isOperator, name: token?.name ?? null, owner: owner ?? null, readOnly: isReadOnly },
  databaseId: isOperator ? databaseIdOf(config) : null,
});

export const operatingRoutes = (project: Project, config: Config) =>
  createRoutes()
    .openapi(statsRoute, async (c) => c.json(await readStats(c.var.scope), 200))
    .openapi(ownersRoute, async (c) => c.json({ owners: await listOwners(database(), c.var.scope) }, 200))
    .openapi(serverRoute, (c) => c.json(describeServer(project, config, c.var.caller), 200))
    .openapi(requeueRoute, async (c) =>
      c.json(await requeueOutsideTrash({ ...c.req.valid("json"), ...c.var.scope }), 200),
    )
    .openapi(dismissRoute, async (c) =>
      c.json(await dismissOutsideTrash({ ...c.req.valid("json"), ...c.var.scope }), 200),
    )
    .openapi(reprocessRoute, async (c) =>
      c.json(await reprocessOutsideTrash({ ...c.req.valid("json"), ...c.var.scope }), 200),
    )
    .route("/", holdRoutes);
