import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { z } from "zod";

/** A call, as a method and a path with a `*` for each parameter, and what answers it. */
export type Routes = Record<string, (request: IncomingMessage, ...parameters: string[]) => object | Promise<object>>;

export function parse<Body>(schema: z.ZodType<Body>, value: unknown): Body {
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new RangeError(z.prettifyError(parsed.error));
  return parsed.data;
}

export const readBody = async <Body>(schema: z.ZodType<Body>, request: IncomingMessage) =>
  parse(schema, await json(request));
