// What every group of routes is declared with.
import type { HttpBindings } from "@hono/node-server";
import { OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import type { Scope } from "../../../db/ledger/reads/item.js";
import { cleanText } from "../../../db/text.js";
import { Refusal } from "../refusal.js";
import type { Caller } from "./caller.js";
import { describeProblems } from "./problems.js";

export type Env = { Bindings: HttpBindings; Variables: { caller: Caller; scope: Scope } };

const invalid = (error: z.ZodError) => new Refusal(400, "invalid_request", describeProblems(error));

export const notJson = () =>
  new Refusal(415, "unsupported_type", "Send a JSON body, with the header Content-Type: application/json.");

export function createRoutes(): OpenAPIHono<Env> {
  return new OpenAPIHono<Env>({
    defaultHook: (result, c) => {
      // A missing body would be read as `{}`, which to a requeue means every failure.
      if (result.target === "json" && !c.req.header("content-type")) throw notJson();
      if (!result.success) throw invalid(result.error);
    },
  });
}

/** For a route that takes either JSON or a form, and so must choose the schema itself. */
export function validated<Value>(schema: z.ZodType<Value>, given: unknown): Value {
  const result = schema.safeParse(given);
  if (!result.success) throw invalid(result.error);
  return result.data;
}

/** Text from a user, without the NULs and broken Unicode that Postgres would refuse. */
export const text = () => z.string().overwrite(cleanText);

/** A form sends a field that was left empty, and means the same as leaving it out. */
export const optional = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess((value) => (value === "" ? undefined : value), schema.optional());

/** A time, or a date, which means its start in UTC. */
export const moment = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()], { error: "expected a time such as 2026-03-01T12:00:00Z" })
  // In UTC, as Postgres will get it: an offset can carry a time into a year that it cannot read.
  .refine((time) => /^[1-9]/.test(new Date(time).toJSON()), "expected a year from 1000 to 9999")
  .transform((time) => new Date(time));

export const itemParams = z.object({ id: text() });

const errorSchema = z.object({ error: z.object({ code: z.string(), message: z.string() }) }).meta({ id: "Error" });

export const json = <Schema extends z.ZodType>(schema: Schema, description: string) => ({
  description,
  content: { "application/json": { schema } },
});

export const jsonBody = <Schema extends z.ZodType>(schema: Schema) => ({
  required: true,
  content: { "application/json": { schema } },
});

export const refused = (description: string) => json(errorSchema, description);

export const NO_SUCH_ITEM = { 404: refused("There is no such item.") };
export const INVALID = { 400: refused("The request is invalid. The message says why.") };

export const noSuchImport = (id: string) =>
  new Refusal(404, "not_found", `There is no import with the id "${id.slice(0, 100)}".`);

export const noSuchItem = (id: string) =>
  new Refusal(404, "not_found", `There is no item with the id "${id.slice(0, 100)}".`);
