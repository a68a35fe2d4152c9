import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { Refusal } from "../refusal.js";
import { signInPage } from "./sign-in-page.js";

const COOKIE = "intake_session";
const SESSION_SECONDS = 90 * 24 * 3600;

const digest = (text: string) => createHash("sha256").update(text).digest();
/** Digests have one length, so the time taken tells nothing of the secret's. */
const matches = (given: string | undefined, secret: string) => timingSafeEqual(digest(given ?? ""), digest(secret));

/** Only a path on this server, so that a link to the sign-in page cannot send a user elsewhere. */
const localPath = (path: unknown) => (typeof path === "string" && /^\/(?![/\\])[!-~]*$/.test(path) ? path : "/");

/** Lets through only requests with the token or the cookie that signing in gives. */
export function requireToken(token: string, { secure }: { secure: boolean }): Hono {
  // Derived, so that the browser never holds the token, and a new token ends every session.
  const session = createHmac("sha256", token).update(COOKIE).digest("base64url");
  const isSignedIn = (c: Context) =>
    matches(/^bearer +(.*)/i.exec(c.req.header("authorization") ?? "")?.[1], token) ||
    matches(getCookie(c, COOKIE), session);

  return new Hono()
    .get("/sign-in", (c) => signInPage(c, 200, { next: "/" }))
    .post("/sign-in", bodyLimit({ maxSize: 64 * 1024 }), async (c) => {
      const form = new URLSearchParams(await c.req.text());
      const next = localPath(form.get("next"));
      if (!matches(form.get("token")?.trim(), token)) return signInPage(c, 401, { next, wasWrong: true });
      // Lax, so that a bookmarklet's link arrives signed in. Nothing is changed by a GET.
      setCookie(c, COOKIE, session, { httpOnly: true, sameSite: "Lax", secure, path: "/", maxAge: SESSION_SECONDS });
      return c.redirect(next, 303);
    })
    .post("/sign-out", (c) => {
      deleteCookie(c, COOKIE, { path: "/" });
      return c.redirect("/sign-in", 303);
    })
    .use(async (c, next) => {
      if (isSignedIn(c)) return next();
      const { pathname, search } = new URL(c.req.url);
      if (c.req.method === "GET" && c.req.header("accept")?.includes("text/html")) {
        return signInPage(c, 401, { next: localPath(pathname + search) });
      }
      c.header("www-authenticate", "Bearer");
      throw new Refusal(401, "unauthorized", "This needs INTAKE_TOKEN: send it as a bearer token, or sign in.");
    });
}
