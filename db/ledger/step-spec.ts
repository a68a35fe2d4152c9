import { cleanJson, hideUrlPasswords, storableMessage } from "../text.js";
import type { Policy } from "./policy.js";

export const MAX_INPUT_BYTES = 128 * 1024;
/** Of a plain task's payload, and of a result of `once`. The SDK uploads a large payload by itself. */
export const MAX_PAYLOAD_BYTES = 64 * 1024 * 1024;
export const MAX_INFO_BYTES = 4 * 1024;

/** Labels that travel with a step to its events and to the steps after it. */
export type Info = Record<string, string>;

/** Options of Trigger.dev's own, which go with the step's runs. */
export type TriggerOptions = {
  tags?: string[];
  metadata?: Record<string, unknown>;
  /** A duration such as "1h", or a time. It becomes the step's `nextRunAt`, and does not apply to a Retry. */
  delay?: string;
  machine?: string;
  queue?: string;
  concurrencyKey?: string;
  priority?: number;
  ttl?: string | number;
  region?: string;
  maxAttempts?: number;
  maxDuration?: number;
  concurrency?: string | string[];
  /** These two pin the run to a version of the code. A Retry takes the current one. */
  version?: string;
  externalDeploymentId?: string;
};

/** Marks the step of a plain task, whose run gets the step's input as its payload. */
export type Plain = {
  /** The SDK's note of the values in the payload that JSON has no type for, such as dates. */
  types?: unknown;
  /** The application's idempotency key. */
  key?: string;
  /** How long the key counts, from the step's creation. With none, for as long as the step is kept. */
  keyTtlMs?: number;
  /** Its run has succeeded, and only the steps that it triggered remain. */
  hasRun?: true;
};

/** Everything needed to create a step. It is plain JSON, so the ledger can start one without its task's code. */
export type StepSpec = {
  task: string;
  input: unknown;
  policy: Policy;
  host?: string;
  dependency?: string;
  info?: Info;
  fallback?: StepSpec;
  triggerOptions?: TriggerOptions;
  plain?: Plain;
};

/** Returns the value as the ledger will store it, or throws if it is past the limit. */
export function storable<Value>(what: string, value: Value, limit: number): Value {
  const size = Buffer.byteLength(JSON.stringify(value) ?? "");
  if (size > limit) throw new RangeError(`${what} is ${size} bytes, over the limit of ${limit / 1024} KB.`);
  return cleanJson(value);
}

const VERBATIM = "intake:json";

/** Keeps JSON exactly as it is written. By itself, `jsonb` would reorder its keys and refuse its NULs. */
export const verbatim = (json: string): unknown => ({ [VERBATIM]: json });

/** A step's input as it was given, from what is stored of it. */
export function readInput(stored: unknown): unknown {
  const json: unknown = Object(stored)[VERBATIM];
  return typeof json === "string" ? JSON.parse(json) : stored;
}

/** Info reaches logs and webhooks, so it is stored without passwords. */
export function storableInfo(info: Info): Info {
  const entries = Object.entries(storable("The info", info, MAX_INFO_BYTES));
  return Object.fromEntries(entries.map(([key, value]) => [key, hideUrlPasswords(value)]));
}

/** An owner that is given and empty, as from a request with nobody signed in, must not stand for every owner. */
export function ownerIn(scope: { owner?: string }): string | undefined {
  if ("owner" in scope && (typeof scope.owner !== "string" || scope.owner === "")) {
    throw new TypeError(`The owner is ${JSON.stringify(scope.owner)}. Give an owner's name, or leave the key out.`);
  }
  return scope.owner;
}

export function storableItem<Item extends { owner?: string; title?: string; info?: Info }>(item: Item): Item {
  const { title, info } = item;
  return { ...item, owner: ownerIn(item), title: title && storableMessage(title), info: info && storableInfo(info) };
}
