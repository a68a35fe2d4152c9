// A cursor holds an item's or a step's number among everyone's, from which an owner could count what others save.
import { createCipheriv, createDecipheriv, createHmac } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import { Refusal } from "../refusal.js";
import type { Env } from "./routing.js";

const NONCE_BYTES = 12;
const TAG_BYTES = 16;

const hmac = (key: string, text: string) => createHmac("sha256", key).update(text).digest();
const keyOf = (secret: string) => hmac(secret, "cursor key");

/** A cursor is always sealed alike, so that a client can tell whether a page ends where it did. */
function sealCursor(secret: string, cursor: string): string {
  const nonce = hmac(secret, `cursor nonce ${cursor}`).subarray(0, NONCE_BYTES);
  const cipher = createCipheriv("aes-256-gcm", keyOf(secret), nonce);
  return Buffer.concat([nonce, cipher.update(cursor), cipher.final(), cipher.getAuthTag()]).toString("base64url");
}

function openCursor(secret: string, sealed: string): string {
  const bytes = Buffer.from(sealed, "base64url");
  try {
    const nonce = bytes.subarray(0, NONCE_BYTES);
    const decipher = createDecipheriv("aes-256-gcm", keyOf(secret), nonce, { authTagLength: TAG_BYTES });
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString();
  } catch {
    throw new Refusal(
      400,
      "bad_cursor",
      "The cursor is not one that this listing gave. Pass nextCursor back unchanged.",
    );
  }
}

/**
 * Opens the `cursor` that an owner's token sends, and seals the `nextCursor` that it gets. The secret is the token's id,
 * which is random and told only to the operator. With `INTAKE_TOKEN`, a cursor would let guesses of that be tested offline.
 */
export const withSealedCursors: MiddlewareHandler<Env> = async (c, next) => {
  const { token, owner } = c.var.caller;
  if (!token || owner === undefined) return next();
  const url = new URL(c.req.url);
  const sealed = url.searchParams.get("cursor");
  if (sealed) {
    url.searchParams.set("cursor", openCursor(token.id, sealed));
    c.req.raw = new Request(url, { method: c.req.method, headers: c.req.raw.headers, signal: c.req.raw.signal });
  }
  await next();
  if (!c.res.ok) return;
  const { nextCursor, ...page } = Object(await c.res.json());
  c.res = new Response(JSON.stringify({ ...page, nextCursor: nextCursor && sealCursor(token.id, nextCursor) }), c.res);
};
