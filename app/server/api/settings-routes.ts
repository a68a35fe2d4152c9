import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { ALL_TASKS } from "../../../db/ledger/settings.js";
import { getSettings, REASONS, type Settings, setSettings, settingsSchema } from "../../../trigger/index.js";
import { STEPS } from "../../../trigger/tasks/steps.js";
import type { Project } from "../project.js";
import { Refusal } from "../refusal.js";
import { describeSettings, knownTasks, overviewSchema } from "../settings-overview.js";
import { createRoutes, INVALID, json, jsonBody, text, validated } from "./routing.js";

const params = z.object({ scope: text().max(200).describe("`all`, or a task's id.") });

const overviewRoute = createRoute({
  method: "get",
  path: "/api/settings",
  tags: ["Settings"],
  summary: "List every scope's settings, with each value's source and any warning",
  responses: { 200: json(overviewSchema, "The settings.") },
});

const getRoute = createRoute({
  method: "get",
  path: "/api/settings/{scope}",
  tags: ["Settings"],
  summary: "Read a scope's record",
  request: { params },
  responses: { 200: json(settingsSchema, "What is usable of the stored record."), ...INVALID },
});

const putRoute = createRoute({
  method: "put",
  path: "/api/settings/{scope}",
  tags: ["Settings"],
  summary: "Replace a scope's record, for steps dispatched from now on",
  request: { params, body: jsonBody(settingsSchema) },
  responses: { 200: json(settingsSchema, "The record."), ...INVALID },
});

const patchRoute = createRoute({
  method: "patch",
  path: "/api/settings/{scope}",
  tags: ["Settings"],
  summary: "Change some keys of a scope's record, and leave the others as they are",
  request: {
    params,
    body: jsonBody(z.partialRecord(settingsSchema.keyof(), z.unknown()).describe("As for PUT. Null removes a key.")),
  },
  responses: { 200: json(settingsSchema, "The record."), ...INVALID },
});

const recordOf = async (scope: string) => (await getSettings()).records.get(scope)?.values ?? {};

/** A record under a mistyped scope would do nothing, and say nothing. One that is already stored may be read and emptied. */
async function expectScope(project: Project, scope: string): Promise<void> {
  if (scope === ALL_TASKS || !project.taskIds || (await getSettings()).records.has(scope)) return;
  const tasks = await knownTasks(project);
  if (tasks.has(scope)) return;
  throw new Refusal(
    400,
    "unknown_scope",
    `There is no task called "${scope}". The scopes are: ${[ALL_TASKS, ...tasks.keys()].join(", ")}.`,
  );
}

/** A mistyped reason would switch retries off. Only an application's own tasks can have reasons that Intake does not know. */
function expectReasons({ hasOwnTasks, taskIds = [] }: Project, scope: string, { retryOn = [] }: Settings): void {
  const tasks = scope === ALL_TASKS ? taskIds : [scope];
  const areAllOwn = hasOwnTasks && tasks.every((task) => STEPS.some(({ id }) => id === task));
  const unknown = retryOn.find((reason) => !REASONS.some((known) => known === reason));
  if (areAllOwn && unknown) {
    throw new Refusal(
      400,
      "invalid_request",
      `retryOn: "${unknown}" is not a reason. The reasons are: ${REASONS.join(", ")}.`,
    );
  }
}

export const settingsRoutes = (project: Project) =>
  createRoutes()
    .openapi(overviewRoute, async (c) => c.json(await describeSettings(project), 200))
    .openapi(getRoute, async (c) => {
      const { scope } = c.req.valid("param");
      await expectScope(project, scope);
      return c.json(await recordOf(scope), 200);
    })
    .openapi(patchRoute, async (c) => {
      const { scope } = c.req.valid("param");
      const given = Object.entries(c.req.valid("json")).map(([key, value]) => [key, value ?? undefined]);
      const changes = validated(settingsSchema, Object.fromEntries(given));
      await expectScope(project, scope);
      expectReasons(project, scope, changes);
      await setSettings(scope, changes, { merge: true });
      return c.json(await recordOf(scope), 200);
    })
    .openapi(putRoute, async (c) => {
      const { scope } = c.req.valid("param");
      const record = c.req.valid("json");
      await expectScope(project, scope);
      expectReasons(project, scope, record);
      await setSettings(scope, record);
      return c.json(record, 200);
    });
