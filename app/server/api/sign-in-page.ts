// The pages of a browser that is not known to be signed in.
import { createHash } from "node:crypto";
import type { Context } from "hono";
import { html, raw } from "hono/html";
import type { ContentfulStatusCode } from "hono/utils/http-status";

/** Inline, because the dashboard's own files are for those who have signed in. */
const STYLE = `
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }
body { display: grid; place-items: center; min-height: 100vh; margin: 0; background: light-dark(#f7f7f5, #121316); }
main { width: min(20rem, 90vw); }
main, form { display: grid; gap: .75rem; }
h1, p { margin: 0; }
input, button { padding: .6rem .75rem; border: 1px solid #8888; border-radius: .5rem; font: inherit; }
button { border: 0; background: #2457d6; color: #fff; cursor: pointer; }
[role="alert"] { color: light-dark(#b42318, #ff9c94); }`;

/**
 * A browser sends no server the fragment of an address, which on /add may be part of the link to save. It does carry
 * that of a form's address through the redirect that follows.
 */
const SCRIPT = `addEventListener("submit", ({ target }) => target.setAttribute("action", "/sign-in" + location.hash));`;

const allowing = (inline: string) => `'sha256-${createHash("sha256").update(inline).digest("base64")}'`;

const POLICY = `default-src 'none'; style-src ${allowing(STYLE)}; script-src ${allowing(SCRIPT)}; form-action 'self'; base-uri 'none'; frame-ancestors 'none'`;

function page(c: Context, status: ContentfulStatusCode, title: string, content: ReturnType<typeof html>) {
  const document = html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Intake</title>
<style>${raw(STYLE)}</style>
<main>
  <h1>Intake</h1>
  ${content}
</main>`;
  return c.html(document, status, { "content-security-policy": POLICY });
}

export const wantsPage = (c: Context): boolean => c.req.header("accept")?.includes("text/html") === true;

export function signInPage(c: Context, status: 200 | 401 | 429, { next, problem }: { next: string; problem?: string }) {
  const form = html`<form method="post" action="/sign-in">
    <label for="token">Enter your token, or this server's INTAKE_TOKEN.</label>
    <input id="token" name="token" type="password" autocomplete="current-password" required autofocus>
    ${problem && html`<p role="alert">${problem}</p>`}
    <input type="hidden" name="next" value="${next}">
    <button>Sign in</button>
  </form>
  <script type="module">${raw(SCRIPT)}</script>`;
  return page(c, status, "Sign in", form);
}

/** Sessions are in the database, so while that is down not even the dashboard's page can be given out. */
export function unavailablePage(c: Context, message: string) {
  // Refreshing after a form would ask for the form's address with a GET.
  if (c.req.method === "GET") c.header("refresh", "5");
  return page(c, 503, "Unavailable", html`<p role="alert">${message}</p>`);
}
