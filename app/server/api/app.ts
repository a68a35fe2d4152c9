import { createRoute, type OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import { DISK_IS_FULL } from "../../../db/connection/errors.js";
import { hasFullDisk } from "../../../trigger/server.js";
import type { Config } from "../config.js";
import type { DatabaseWatch } from "../database-watch.js";
import { Metrics } from "../metrics.js";
import type { Project } from "../project.js";
import { Refusal } from "../refusal.js";
import { enforceAccess } from "./access.js";
import { actionRoutes } from "./action-routes.js";
import { backupRoutes } from "./backup-routes.js";
import { contentRoutes } from "./content-routes.js";
import { dashboardRoutes, iconRoutes } from "./dashboard-routes.js";
import { replyWithError } from "./errors.js";
import { failureRoutes } from "./failure-routes.js";
import { fileRoutes } from "./file-routes.js";
import { guard } from "./guard.js";
import { importRoutes } from "./import-routes.js";
import { limitBody, safeHeaders } from "./middleware.js";
import { describeApi } from "./openapi.js";
import { operatingRoutes } from "./operating-routes.js";
import { organisingRoutes } from "./organising-routes.js";
import { readRoutes } from "./read-routes.js";
import { createRoutes, type Env, json, refused } from "./routing.js";
import { saveRoutes } from "./save-routes.js";
import { settingsRoutes } from "./settings-routes.js";
import { identifyCaller } from "./sign-in.js";
import { tokenRoutes } from "./token-routes.js";

const healthRoute = createRoute({
  method: "get",
  path: "/healthz",
  tags: ["Operating"],
  summary: "Say whether items can be saved",
  security: [],
  responses: {
    200: json(z.object({ ok: z.literal(true) }), "They can."),
    503: refused("Intake is starting, or its database is down or has no room."),
  },
});

const metricsRoute = createRoute({
  method: "get",
  path: "/metrics",
  tags: ["Operating"],
  summary: "Read Prometheus metrics",
  responses: { 200: { description: "Prometheus text, also while the database is down." } },
});

/** Everything that the server answers. The order matters: each guard covers what comes after it. */
export function createApp(config: Config, project: Project, watch: DatabaseWatch): OpenAPIHono<Env> {
  const metrics = new Metrics(watch, project.taskIds);
  const app = createRoutes();

  app.use(safeHeaders, guard(config));
  app.openapi(healthRoute, async (c) => {
    if (await watch.during(hasFullDisk)) throw new Refusal(503, "disk_full", DISK_IS_FULL);
    return c.json({ ok: true as const }, 200);
  });
  app.route("/", iconRoutes);
  app.route("/", identifyCaller(config, watch));
  app.route("/", dashboardRoutes);
  app.get("/openapi.json", (c) => c.json(describeApi(app)));

  app.use(limitBody);
  app.use("/api/*", (_, next) => watch.during(next));
  app.route("/", enforceAccess(app));
  app.route("/", saveRoutes(project));
  app.route("/", readRoutes);
  app.route("/", actionRoutes);
  app.route("/", fileRoutes);
  app.route("/", contentRoutes);
  app.route("/", organisingRoutes);
  app.route("/", importRoutes(project));
  app.route("/", operatingRoutes(project, config));
  app.route("/", failureRoutes);
  app.route("/", settingsRoutes(project));
  app.route("/", backupRoutes(config));
  app.route("/", tokenRoutes(config));
  app.openapi(metricsRoute, async (c) => c.body(await metrics.scrape(), 200, { "content-type": metrics.contentType }));

  app.notFound((c) =>
    replyWithError(
      new Refusal(404, "not_found", `There is no ${c.req.method} ${c.req.path.slice(0, 200)}. See /openapi.json.`),
      c,
    ),
  );
  app.onError(replyWithError);
  return app;
}
