import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { z } from "zod/v4";

/** `gone` aborts once the caller has its reply, or has hung up. */
export type ApiRequest = IncomingMessage & { query: URLSearchParams; gone: AbortSignal };

/** A reply that needs headers of its own. A body that is iterable is sent as it comes, and any other as JSON. */
export class Reply {
  constructor(
    readonly body: object | AsyncIterable<string>,
    readonly headers: Record<string, string>,
  ) {}
}

/** A call, as a method and a path with a `*` for each parameter, and what answers it. */
export type Routes = Record<string, (request: ApiRequest, ...parameters: string[]) => object | Promise<object>>;

// Core's schemas are those of zod 3 or 4, by its version. They can be called, but not combined with schemas of ours.
export function parse<Body>(schema: z.ZodType<Body>, value: unknown): Body {
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new RangeError(z.prettifyError(parsed.error));
  return parsed.data;
}

export const readBody = async <Body>(schema: z.ZodType<Body>, request: IncomingMessage) =>
  parse(schema, await json(request));
