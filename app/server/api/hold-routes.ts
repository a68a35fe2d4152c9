import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { readHolds } from "../../../db/ledger/reads/holds.js";
import { database, giveUpHold, tryHeldNow } from "../../../trigger/index.js";
import { Refusal } from "../refusal.js";
import { BY_OWNER } from "./access.js";
import { createRoutes, refused, text } from "./routing.js";

const holdRoute = <Action extends string>(action: Action, summary: string) =>
  createRoute({
    method: "post",
    path: `/api/holds/{dependency}/${action}` as const,
    tags: ["Operating"],
    summary,
    request: { params: z.object({ dependency: text().describe("As in `engine.holds` of `/api/stats`.") }) },
    responses: { 204: { description: "Done." }, 409: refused("Nothing waits for it, or no longer.") },
  });

const notHeld = (dependency: string) =>
  new Refusal(409, "not_held", `Nothing is waiting for "${dependency.slice(0, 100)}".`);

export const holdRoutes = createRoutes()
  .openapi({ ...holdRoute("try", "Let a step try a held dependency at once"), ...BY_OWNER }, async (c) => {
    const { dependency } = c.req.valid("param");
    const { scope } = c.var;
    const isInScope =
      scope.owner === undefined || (await readHolds(database(), scope)).some((hold) => hold.dependency === dependency);
    if (!(isInScope && (await tryHeldNow(dependency)))) throw notHeld(dependency);
    return c.body(null, 204);
  })
  .openapi(holdRoute("give-up", "Stop waiting: the held steps go on, and fail as they would have"), async (c) => {
    const { dependency } = c.req.valid("param");
    if (!(await giveUpHold(dependency))) throw notHeld(dependency);
    return c.body(null, 204);
  });
