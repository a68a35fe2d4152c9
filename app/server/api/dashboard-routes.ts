import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono, type MiddlewareHandler } from "hono";
import { compress } from "hono/compress";
import { etag } from "hono/etag";
import { PACKAGE_ROOT } from "../project.js";

const root = join(PACKAGE_ROOT, "dist", "app", "dashboard");

/** The dashboard's own paths. Any other stays a JSON 404, so that a mistyped call to the API never gets a page. */
const PAGES = ["/", "/items/:id", "/failures", "/imports", "/settings", "/add"];

/** A browser keeps the files but asks each time whether they have changed, so an upgrade needs no hard reload. */
const revalidated: MiddlewareHandler = async (c, next) => {
  c.header("cache-control", "private, no-cache");
  await next();
};

/**
 * Names the build. Left to make a tag itself, `etag` would clone the response, and Node empties a response whose clone
 * is collected before it has been sent.
 */
const tagged: MiddlewareHandler = async (c, next) => {
  c.header("etag", `"${await readFile(join(root, "fingerprint"), "base64url")}"`);
  await next();
};

/** A worker obeys the policy of its own script, so the pages' policy need not allow WebAssembly. */
const mayRunPdfium: MiddlewareHandler = async (c, next) => {
  await next();
  c.header("content-security-policy", "default-src 'none'; script-src 'wasm-unsafe-eval'; connect-src 'self'");
};

/** Open to all, because a phone that installs the dashboard may fetch its icons without the cookie. */
export const iconRoutes = new Hono().get("/assets/:name{icon-\\d+\\.png}", serveStatic({ root }));

export const dashboardRoutes = new Hono()
  // A page that a browser may store is also kept whole for Back, which would show a library after its owner signed out.
  .on("GET", PAGES, serveStatic({ root, path: "index.html" }))
  .get("/assets/pdf-worker.js", mayRunPdfium)
  .get("/assets/*", revalidated, compress(), etag(), tagged, serveStatic({ root }));
