import { join } from "node:path";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono, type MiddlewareHandler } from "hono";
import { compress } from "hono/compress";
import { etag } from "hono/etag";
import { PACKAGE_ROOT } from "../server/project.js";

const root = join(PACKAGE_ROOT, "dist", "app", "dashboard");

/** The dashboard's own paths. Any other stays a JSON 404, so that a mistyped call to the API never gets a page. */
const PAGES = ["/", "/items/:id", "/failures", "/imports", "/settings", "/add"];

/** A browser keeps the files but asks each time whether they have changed, so an upgrade needs no hard reload. */
const revalidated: MiddlewareHandler = async (c, next) => {
  c.header("cache-control", "private, no-cache");
  await next();
};

export const dashboardRoutes = new Hono()
  .on("GET", PAGES, revalidated, serveStatic({ root, path: "index.html" }))
  .get("/assets/*", revalidated, compress(), etag(), serveStatic({ root }));
