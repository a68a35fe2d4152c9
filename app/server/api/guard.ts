import type { MiddlewareHandler } from "hono";
import { isLoopback } from "../../../trigger/runner/loopback.js";
import type { Config } from "../config.js";
import { Refusal } from "../refusal.js";

const FORWARDING_HEADERS = [
  "forwarded",
  "x-forwarded-for",
  "x-forwarded-host",
  "x-forwarded-proto",
  "x-real-ip",
  "via",
];

const EXTENSION_ORIGIN = /^(chrome|moz|safari-web)-extension:\/\//;

/** Keeps other sites from using Intake through a visitor's browser, and a proxy from opening it to all by mistake. */
export function guard({ token, publicUrl }: Config): MiddlewareHandler {
  return async (c, next) => {
    const host = URL.parse(`http://${c.req.header("host")}`);
    if (!token && !isLoopback(host?.hostname ?? "")) {
      throw new Refusal(
        403,
        "foreign_host",
        "Without INTAKE_TOKEN, Intake answers only at a loopback name such as localhost.",
      );
    }
    if (!token && FORWARDING_HEADERS.some((name) => c.req.header(name) !== undefined)) {
      throw new Refusal(
        403,
        "proxied",
        "This request came through a proxy. Set INTAKE_TOKEN and INTAKE_PUBLIC_URL to allow that.",
      );
    }

    const origin = c.req.header("origin");
    const isForeign = origin !== undefined && origin !== publicUrl?.origin && URL.parse(origin)?.host !== host?.host;
    // No web page can have such an origin, and a request that names its own token does not ride on the user's cookie.
    const isExtension = EXTENSION_ORIGIN.test(origin ?? "") && c.req.header("authorization") !== undefined;
    if (isForeign && !isExtension && !["GET", "HEAD"].includes(c.req.method)) {
      throw new Refusal(
        403,
        "foreign_origin",
        "A page of another site cannot change anything here. Behind a proxy, check INTAKE_PUBLIC_URL.",
      );
    }
    await next();
  };
}
