import type { MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { Refusal } from "../refusal.js";
import { isMultipart } from "./multipart.js";

const DEFAULT_HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; manifest-src 'self'; " +
    "font-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "cache-control": "no-store",
};

/** A route may set any of these itself. */
export const safeHeaders: MiddlewareHandler = async (c, next) => {
  await next();
  for (const [name, value] of Object.entries(DEFAULT_HEADERS)) {
    if (!c.res.headers.has(name)) c.res.headers.set(name, value);
  }
};

/** Room for the ids of 200,000 items. */
const MAX_JSON_MEGABYTES = 8;

const limitJson = bodyLimit({
  maxSize: MAX_JSON_MEGABYTES * 1024 * 1024,
  onError: () => {
    throw new Refusal(413, "too_large", `The request's JSON is larger than the limit of ${MAX_JSON_MEGABYTES} MB.`);
  },
});

/** A form is streamed, under a limit of its own. */
export const limitBody: MiddlewareHandler = (c, next) => {
  const hasBody = Number(c.req.header("content-length")) > 0 || c.req.header("transfer-encoding");
  return hasBody && !isMultipart(c) ? limitJson(c, next) : next();
};
