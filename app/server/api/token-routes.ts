import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { listTokens } from "../../../db/access/tokens.js";
import { database } from "../../../trigger/index.js";
import { newTokenSchema, tokenSchema } from "../../contract/access.js";
import { makeToken, revokeToken } from "../access/tokens.js";
import type { Config } from "../config.js";
import { Refusal } from "../refusal.js";
import { createRoutes, INVALID, json, jsonBody, refused, text } from "./routing.js";

const line = text()
  .trim()
  .min(1, "must not be empty")
  .max(200)
  .regex(/^\P{Cc}*$/u, "must be one line of text");

// Strict, because a mistyped `readOnly` or `owner` would make a token that may do more than was meant.
const fieldsSchema = z.strictObject({
  name: line.describe("What it is for, such as `Phone`."),
  owner: line.nullable().default(null).describe("It sees only this owner's items, and saves as this owner."),
  readOnly: z.boolean().default(false),
});

const listRoute = createRoute({
  method: "get",
  path: "/api/tokens",
  tags: ["Access"],
  summary: "List the named tokens, oldest first",
  responses: { 200: json(z.object({ tokens: z.array(tokenSchema) }), "The tokens, without their secrets.") },
});

const makeRoute = createRoute({
  method: "post",
  path: "/api/tokens",
  tags: ["Access"],
  summary: "Make a named token",
  request: { body: jsonBody(fieldsSchema) },
  responses: {
    201: json(newTokenSchema, "The token."),
    ...INVALID,
    409: refused("INTAKE_TOKEN is not set, so a token would limit nobody."),
  },
});

const revokeRoute = createRoute({
  method: "delete",
  path: "/api/tokens/{id}",
  tags: ["Access"],
  summary: "Revoke a named token, and end its sessions",
  request: { params: z.object({ id: text() }) },
  responses: { 204: { description: "Done. Its owner's items stay." }, 404: refused("There is no such token.") },
});

export const tokenRoutes = (config: Config) =>
  createRoutes()
    .openapi(listRoute, async (c) => c.json({ tokens: await listTokens(database()) }, 200))
    .openapi(makeRoute, async (c) => {
      if (!config.token) {
        throw new Refusal(
          409,
          "no_operator_token",
          "Without INTAKE_TOKEN, Intake asks nobody for a token, so a named one would limit nobody. " +
            "Set INTAKE_TOKEN and start Intake again.",
        );
      }
      return c.json(await makeToken(c.req.valid("json")), 201);
    })
    .openapi(revokeRoute, async (c) => {
      const { id } = c.req.valid("param");
      if (await revokeToken(id)) return c.body(null, 204);
      throw new Refusal(404, "not_found", `There is no token with the id "${id.slice(0, 100)}".`);
    });
