import type { MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { Refusal } from "../refusal.js";
import { isMultipart } from "./multipart.js";

const DEFAULT_HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; manifest-src 'self'; " +
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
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

/** A body of any other type would be read as `{}`, which to a requeue means every failure. */
export const expectJsonOrForm: MiddlewareHandler = async (c, next) => {
  const hasBody = Number(c.req.header("content-length")) > 0 || c.req.header("transfer-encoding");
  if (!hasBody) return next();
  if (/^application\/json\b/i.test(c.req.header("content-type") ?? "")) return limitJson(c, next);
  if (isMultipart(c) && /^\/api\/(items|imports)\b/.test(c.req.path)) return next();
  throw new Refusal(415, "unsupported_type", "Send the body as JSON, with the header Content-Type: application/json.");
};
