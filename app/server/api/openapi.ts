// The API's description. What is true of every route is added here, so that no route has to say it.
import type { OpenAPIHono } from "@hono/zod-openapi";
import { VERSION } from "../project.js";
import { accessOf } from "./access.js";
import type { Env } from "./routing.js";

const METHODS = ["get", "post", "put", "patch", "delete"] as const;

const UNAUTHORIZED = {
  description: "INTAKE_TOKEN is set, and the request has no valid token or session.",
  content: { "application/json": { schema: { $ref: "#/components/schemas/Error" } } },
};

const FORBIDDEN = { ...UNAUTHORIZED, description: "The token may not do this." };

const OWNER = {
  name: "owner",
  in: "query",
  description: "Keeps to this owner's items, and saves as this owner. A token that has an owner always does.",
  schema: { type: "string", minLength: 1 },
} as const;

/** Made of the method and the path, so that it lasts as long as they do: `getItemsByIdEvents`. */
function operationId(method: string, path: string): string {
  const words =
    path
      .replace(/^\/api\//, "")
      .replaceAll("{", "by ")
      .match(/[a-z\d]+/gi) ?? [];
  return method + words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("");
}

export function describeApi(app: OpenAPIHono<Env>) {
  const document = app.getOpenAPI31Document({
    openapi: "3.1.0",
    info: { title: "Intake", version: VERSION },
    security: [{ token: [] }, {}],
  });
  document.components = {
    ...document.components,
    securitySchemes: { token: { type: "http", scheme: "bearer", description: "INTAKE_TOKEN or a named token." } },
  };
  for (const [path, operations] of Object.entries(document.paths ?? {})) {
    for (const method of METHODS) {
      const operation = operations[method];
      if (!operation) continue;
      operation.operationId ??= operationId(method, path);
      if (operation.security?.length === 0) continue;
      operation.responses = { 401: UNAUTHORIZED, 403: FORBIDDEN, ...operation.responses };
      operation["x-access"] = accessOf({ ...operation, path });
      if (operation["x-access"] === "owner") operation.parameters = [...(operation.parameters ?? []), OWNER];
    }
  }
  return document;
}
