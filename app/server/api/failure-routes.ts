import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { countOutcomes, reportFailures } from "../../../db/content/reports/failures.js";
import { database } from "../../../trigger/index.js";
import { BY_OWNER } from "./access.js";
import { createRoutes, INVALID, json, moment } from "./routing.js";

const time = z.iso.datetime();
const cause = { task: z.string(), reason: z.string(), message: z.string() };

export const failuresSchema = z.object({
  groups: z.array(
    z.object({
      ...cause,
      host: z.string().nullable(),
      thrownAt: z
        .string()
        .nullable()
        .describe("For the operator, unknown errors are grouped by where they were thrown, and not by host."),
      messages: z
        .array(z.object({ message: z.string(), count: z.int() }))
        .describe(
          "The three commonest, of which `message` is the first. For an unknown error, the operator gets the error's own.",
        ),
      count: z.int(),
      background: z.int().describe("How many of them are background steps, whose items do not show them."),
      firstAt: time,
      lastAt: time,
      selection: z
        .object({
          reason: z.string(),
          task: z.string(),
          host: z.string().nullish(),
          thrownAt: z.string().nullish(),
          since: time.optional(),
        })
        .describe("Selects this group in `/api/requeue`, `/api/dismiss` and `/api/items?failures=`."),
    }),
  ),
  background: z.array(
    z.object({
      ...cause,
      itemId: z.string(),
      title: z.string().nullable(),
      stepId: z.string(),
      failedAt: time.nullable(),
    }),
  ),
});

export const outcomesSchema = z.object({
  intervals: z.array(z.object({ at: time, completed: z.int(), failed: z.int() })),
});

const failuresRoute = createRoute({
  method: "get",
  path: "/api/failures",
  ...BY_OWNER,
  tags: ["Operating"],
  summary: "Group the failures that have been neither retried nor dismissed",
  request: { query: z.object({ since: moment.optional() }) },
  responses: {
    200: json(failuresSchema, "The 200 largest groups, and the latest 200 failed background steps."),
    ...INVALID,
  },
});

const outcomesRoute = createRoute({
  method: "get",
  path: "/api/outcomes",
  ...BY_OWNER,
  tags: ["Operating"],
  summary: "Count completions and failures over time",
  request: { query: z.object({ since: moment, intervalSeconds: z.coerce.number().int().min(60).max(31_536_000) }) },
  responses: { 200: json(outcomesSchema, "The intervals in which an item completed or failed."), ...INVALID },
});

export const failureRoutes = createRoutes()
  .openapi(failuresRoute, async (c) => {
    const query = { ...c.req.valid("query"), ...c.var.scope, showsErrors: c.var.caller.isOperator };
    return c.json(await reportFailures(database(), query), 200);
  })
  .openapi(outcomesRoute, async (c) => {
    const { since, intervalSeconds } = c.req.valid("query");
    return c.json({ intervals: await countOutcomes(database(), since, intervalSeconds, c.var.scope) }, 200);
  });
