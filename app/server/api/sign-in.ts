import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { SESSION_DAYS } from "../../../db/access/sessions.js";
import { CALLER_HEADER } from "../../contract/rules.js";
import { type Checked, Credentials } from "../access/credentials.js";
import type { Sender } from "../access/guessing.js";
import type { Config } from "../config.js";
import type { DatabaseWatch } from "../database-watch.js";
import { Refusal } from "../refusal.js";
import { type Caller, OPERATOR } from "./caller.js";
import type { Env } from "./routing.js";
import { signInPage, wantsPage } from "./sign-in-page.js";

const COOKIE = "intake_session";
const SLOWED = "Many wrong tokens have been tried, so answers are slow. The right one still works.";

/** Only a path on this server, so that a link to the sign-in page cannot send a user elsewhere. */
const localPath = (path: unknown) => (typeof path === "string" && /^\/(?![/\\])[!-~]*$/.test(path) ? path : "/");

const senderOf = (c: Context<Env>): Sender => ({
  address: c.env.incoming.socket.remoteAddress,
  // A proxy puts the address that it saw last.
  forwardedFor: c.req.header("x-forwarded-for")?.slice(-100),
  userAgent: c.req.header("user-agent")?.slice(0, 200),
});

/**
 * A browser's windows share one cookie, so a sign-in in one changes whom the others speak for. Each reply names its
 * caller, and a page sends that back, so that it neither shows nor changes anything of another's.
 */
function expectSameCaller(c: Context<Env>, { token }: Caller): void {
  const id = token?.id ?? "operator";
  if ((c.req.header(CALLER_HEADER) ?? id) !== id)
    throw new Refusal(401, "other_caller", "Someone else has signed in with this browser. Reload the page.");
  c.header(CALLER_HEADER, id);
}

/** Sets `caller` for every route after it, and lets no request through that has none. */
export function identifyCaller({ token, publicUrl }: Config, watch: DatabaseWatch): Hono<Env> {
  if (!token) {
    return new Hono<Env>().use((c, next) => {
      c.set("caller", OPERATOR);
      return next();
    });
  }
  const credentials = new Credentials(token, watch);
  // Lax, so that a bookmarklet's link arrives signed in. Nothing is changed by a GET.
  const cookie = { httpOnly: true, sameSite: "Lax", secure: publicUrl?.protocol === "https:", path: "/" } as const;

  /** A request that names a token is judged by it alone, and never gains the rights of a cookie beside it. */
  async function check(c: Context<Env>): Promise<Checked> {
    const bearer = /^bearer +(.*)/i.exec(c.req.header("authorization") ?? "")?.[1];
    if (bearer) return credentials.checkToken(bearer, senderOf(c), "bearer");
    const session = getCookie(c, COOKIE);
    return session ? credentials.checkSession(session) : {};
  }

  async function endSession(c: Context<Env>): Promise<void> {
    const session = getCookie(c, COOKIE);
    if (session) await credentials.endSession(session);
  }

  return new Hono<Env>()
    .get("/sign-in", (c) => signInPage(c, 200, { next: "/" }))
    .post("/sign-in", bodyLimit({ maxSize: 64 * 1024 }), async (c) => {
      const form = new URLSearchParams(await c.req.text());
      const next = localPath(form.get("next"));
      const { caller, wasSlowed } = await credentials.checkToken(form.get("token")?.trim() ?? "", senderOf(c), "form");
      if (!caller) {
        const problem = "That is not a token of this server.";
        if (wasSlowed) c.header("retry-after", "10");
        return signInPage(c, wasSlowed ? 429 : 401, { next, problem: wasSlowed ? `${problem} ${SLOWED}` : problem });
      }
      await endSession(c);
      setCookie(c, COOKIE, await credentials.startSession(caller), { ...cookie, maxAge: SESSION_DAYS * 24 * 3600 });
      return c.redirect(next, 303);
    })
    .post("/sign-out", async (c) => {
      await endSession(c);
      deleteCookie(c, COOKIE, cookie);
      return c.redirect("/sign-in", 303);
    })
    .use(async (c, next) => {
      const { caller, wasSlowed } = await check(c);
      if (caller) {
        expectSameCaller(c, caller);
        c.set("caller", caller);
        return next();
      }
      if (wasSlowed) {
        c.header("retry-after", "10");
        throw new Refusal(429, "too_many_wrong_tokens", `That is not a token of this server. ${SLOWED}`);
      }
      const { pathname, search } = new URL(c.req.url);
      if (c.req.method === "GET" && wantsPage(c)) {
        return signInPage(c, 401, { next: localPath(pathname + search) });
      }
      c.header("www-authenticate", "Bearer");
      throw new Refusal(
        401,
        "unauthorized",
        "This needs INTAKE_TOKEN or a named token: send it as a bearer token, or sign in.",
      );
    });
}
