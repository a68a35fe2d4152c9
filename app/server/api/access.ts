// What a caller may see and do. Every route passes through here, and one that says nothing of itself is the operator's.
import type { OpenAPIHono, RouteConfig } from "@hono/zod-openapi";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { matchedRoutes } from "hono/route";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { z } from "zod";
import { findImport } from "../../../db/content/imports/reads.js";
import { readStatus, type Scope } from "../../../db/ledger/reads/item.js";
import { cleanText } from "../../../db/text.js";
import { database } from "../../../trigger/index.js";
import { Refusal } from "../refusal.js";
import type { Caller } from "./caller.js";
import { jsonReply } from "./json-reply.js";
import { withoutOperatorsFields } from "./operators-fields.js";
import { type Env, noSuchImport, noSuchItem, text, validated } from "./routing.js";
import { withSealedCursors } from "./sealed-cursors.js";

/** Opens a route to every token. Its handler must pass `c.var.scope` to all that it reads and changes. */
export const BY_OWNER = { "x-access": "owner" } as const;
/** Opens a route to every token, because it neither tells nor changes anything of anyone's. */
export const FOR_EVERYONE = { "x-access": "everyone" } as const;

/** A route at or below one of these is about one thing, whose owner is checked here. Its handler need do nothing. */
const OWNED = [
  { path: "/api/items/{id}", find: readStatus, missing: noSuchItem },
  { path: "/api/imports/{id}", find: findImport, missing: noSuchImport },
];

export type Access = "operator" | "owner" | "everyone";

export function accessOf(route: { path: string; "x-access"?: Access }): Access {
  return route["x-access"] ?? (OWNED.some(({ path }) => route.path.startsWith(path)) ? "owner" : "operator");
}

const ownerQuery = z.object({
  owner: z
    .tuple([text().min(1, "It is empty. Give an owner's name, or leave it out.").max(200)], "Give it only once.")
    .optional(),
});

const inHonosForm = (path: string) => path.replace(/{(.+?)}/g, ":$1");
const forbidden = (code: string, message: string) => new Refusal(403, code, message);

/** The route that will answer, if any will. One that is not described is known by its path alone. */
function routeOf(app: OpenAPIHono<Env>, c: Context): RouteConfig | undefined {
  const served = matchedRoutes(c).find(({ method }) => method !== "ALL");
  if (!served) return undefined;
  for (const definition of app.openAPIRegistry.definitions) {
    if (definition.type !== "route") continue;
    const { method, path } = definition.route;
    if (method.toUpperCase() === served.method && inHonosForm(path) === served.path) return definition.route;
  }
  return { method: "get", path: served.path, responses: {} };
}

function expectRights({ isOperator, isReadOnly }: Caller, access: Access, method: string): void {
  if (access === "operator" && !isOperator)
    throw forbidden("operator_only", "Only the operator may do this, with INTAKE_TOKEN.");
  if (isReadOnly && method !== "GET" && method !== "HEAD")
    throw forbidden("read_only", "This token is read-only, so it cannot change anything.");
}

/** No parameter could narrow the reading of one item, or of one of its files. */
function readsOneThing({ method, path, responses }: RouteConfig): boolean {
  const isFile = path.startsWith("/api/items/{id}/") && !Object(responses[200]).content;
  return method === "get" && (isFile || path === "/api/items/{id}");
}

const parametersOf = ({ request }: RouteConfig) =>
  request?.query instanceof z.ZodObject ? Object.keys(request.query.shape) : [];

/** If it were ignored, a mistyped filter would list, export or delete more than was meant. */
function expectKnownParameters(route: RouteConfig, given: string[]): void {
  if (!route.path.startsWith("/api/") || readsOneThing(route)) return;
  const known = [...parametersOf(route), ...(accessOf(route) === "owner" ? ["owner"] : [])];
  const unknown = given.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const taken = known.length > 0 ? `It takes: ${known.join(", ")}.` : "It takes none.";
  throw new Refusal(400, "invalid_request", `This route has no query parameter "${unknown.slice(0, 100)}". ${taken}`);
}

/** The caller's own owner, or else the one that it asks for. With neither, the scope is everyone's items. */
function scopeOf(caller: Caller, asked: string[] | undefined): Scope {
  const [owner = caller.owner] = validated(ownerQuery, { owner: asked }).owner ?? [];
  if (caller.owner !== undefined && owner !== caller.owner)
    throw forbidden("other_owner", `This token reaches only the items of "${caller.owner}".`);
  return owner === undefined ? {} : { owner };
}

/** Guards the routes that `app` gets after it. It needs `c.var.caller`, and sets `c.var.scope`. */
export function enforceAccess(app: OpenAPIHono<Env>): Hono<Env> {
  const checkRoute: MiddlewareHandler<Env> = async (c, next) => {
    const route = routeOf(app, c);
    if (!route) return next();
    const { caller } = c.var;
    const access = accessOf(route);
    expectRights(caller, access, c.req.method);
    expectKnownParameters(route, Object.keys(c.req.queries()));
    c.set("scope", scopeOf(caller, access === "owner" ? c.req.queries("owner") : undefined));
    // Every handler replies through `c.json`. Taking its place spares a large reply from being parsed and written again.
    c.json = ((reply: unknown, status: ContentfulStatusCode = 200) =>
      jsonReply(
        c,
        caller.isOperator ? reply : withoutOperatorsFields(reply, route, status),
        status,
      )) as Context["json"];
    await (parametersOf(route).includes("cursor") ? withSealedCursors(c, next) : next());
  };

  const gate = new Hono<Env>().use(checkRoute);
  for (const { path, find, missing } of OWNED) {
    gate.use(`${inHonosForm(path)}/*`, async (c, next) => {
      const id = cleanText(c.req.param("id") ?? "");
      const isLimited = routeOf(app, c)?.path.startsWith(path) && c.var.scope.owner !== undefined;
      // One that is missing is refused here too, so that the two replies cannot differ.
      if (isLimited && !(await find(database(), id, c.var.scope))) throw missing(id);
      await next();
    });
  }
  return gate;
}
