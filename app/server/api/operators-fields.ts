// The fields that only the operator gets. They are found by their schemas, so a new route that sends one is covered.
import type { RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import { eventSchema, healthSchema, type ItemEvent } from "../../../trigger/index.js";
import { holdOfStepSchema, stepSchema } from "../../contract/items.js";

type Schema = z.core.$ZodType;
type Hide = (value: unknown) => unknown;

const { name, problem, startProblem, reaperProblem, mirrorProblem, lastSweepAt, oldestWaitingSeconds } =
  healthSchema.shape;

/** These quote the engine's answer, and the settings. */
const OPERATORS_WARNINGS = ["dispatch_failed", "bad_setting"];

function hideInEvent(value: unknown): ItemEvent {
  const { error: _, ...event } = value as ItemEvent;
  const isOperators = event.type === "warning" && OPERATORS_WARNINGS.includes(event.reason ?? "");
  return isOperators ? { ...event, message: "The server has a problem, whose details the operator can see." } : event;
}

const NULL_FOR_OTHERS = [
  ...[stepSchema.shape.error, stepSchema.shape.settings],
  ...[name, problem, startProblem, reaperProblem, mirrorProblem, lastSweepAt, oldestWaitingSeconds],
  // A hold's latest failure may be that of anyone's item.
  ...[healthSchema.shape.holds.element.shape.message, holdOfStepSchema.shape.message],
];

const HIDDEN = new Map<Schema | undefined, Hide>([
  [eventSchema, hideInEvent],
  [healthSchema.shape.observers, () => []],
  ...NULL_FOR_OTHERS.map((field): [Schema, Hide] => [field, () => null]),
]);

/** Undefined if no value of the schema has anything to hide. */
function hiding(schema: Schema | undefined): Hide | undefined {
  if (HIDDEN.has(schema)) return HIDDEN.get(schema);
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) {
    const hide = hiding(schema.unwrap());
    return hide && ((value) => value && hide(value));
  }
  if (schema instanceof z.ZodArray) {
    const hide = hiding(schema.element);
    return hide && ((values) => (values as unknown[]).map(hide));
  }
  if (!(schema instanceof z.ZodObject)) return undefined;
  const fields = Object.entries<Schema>(schema.shape).flatMap(([key, field]) => {
    const hide = hiding(field);
    return hide ? [{ key, hide }] : [];
  });
  if (fields.length === 0) return undefined;
  return (value) => {
    // A copy, because the value may be one that the server keeps for the operator too.
    const object: Record<string, unknown> = { ...Object(value) };
    for (const { key, hide } of fields) object[key] = hide(object[key]);
    return object;
  };
}

/** What a caller who is not the operator gets of a reply that `route` has made. */
export function withoutOperatorsFields(reply: unknown, route: RouteConfig, status: number): unknown {
  const hide = hiding(Object(route.responses[status]).content?.["application/json"]?.schema);
  return hide ? hide(reply) : reply;
}
