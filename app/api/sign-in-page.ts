import { createHash } from "node:crypto";
import type { Context } from "hono";
import { html, raw } from "hono/html";

/** Inline, because the dashboard's own files are for those who have signed in. */
const STYLE = `
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }
body { display: grid; place-items: center; min-height: 100vh; margin: 0; background: light-dark(#f7f7f5, #121316); }
form { display: grid; gap: .75rem; width: min(20rem, 90vw); }
h1, p { margin: 0; }
input, button { padding: .6rem .75rem; border: 1px solid #8888; border-radius: .5rem; font: inherit; }
button { border: 0; background: #2457d6; color: #fff; cursor: pointer; }
[role="alert"] { color: light-dark(#b42318, #ff9c94); }`;

const POLICY = `default-src 'none'; style-src 'sha256-${createHash("sha256").update(STYLE).digest("base64")}'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'`;

export function signInPage(c: Context, status: 200 | 401 | 429, { next, problem }: { next: string; problem?: string }) {
  const page = html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Sign in · Intake</title>
<style>${raw(STYLE)}</style>
<main>
  <form method="post" action="/sign-in">
    <h1>Intake</h1>
    <label for="token">Enter your token, or this server's INTAKE_TOKEN.</label>
    <input id="token" name="token" type="password" autocomplete="current-password" required autofocus>
    ${problem && html`<p role="alert">${problem}</p>`}
    <input type="hidden" name="next" value="${next}">
    <button>Sign in</button>
  </form>
</main>`;
  return c.html(page, status, { "content-security-policy": POLICY });
}
