// Who may make a call: the secret key any, and a public token those that its scopes name.
import { createHash, timingSafeEqual } from "node:crypto";
import { generateJWT, validateJWT } from "@trigger.dev/core/v3";
import type { Engine } from "../engine.js";
import { refusal } from "../refusal.js";
import type { ApiRequest } from "./route.js";

/** The SDK signs public tokens itself, with the secret key, and asks the server only for these. */
export const CLAIMS = { sub: "embedded", pub: true };

/** Addresses that are handed out with a secret in them, or that hold nobody's data. */
const NEEDS_NO_KEY = [
  "PUT /uploads/*",
  "POST /api/v1/waitpoints/tokens/*/callback/*",
  "GET /api/v1/timezones",
] as const;

const digest = (text: string) => createHash("sha256").update(text).digest();

/** `read:runs` covers `read:runs:run_1`, and `read` covers both. */
const covers = (held: string, needed: string) => held === "admin" || `${needed}:`.startsWith(`${held}:`);

/** By route, the scopes of which a public token needs one. */
function scopesByRoute(engine: Engine): Record<string, (id: string, request: ApiRequest) => string[]> {
  function toRead(id: string): string[] {
    const { taskId, tags = [], batchId } = engine.runs.get(id) ?? {};
    const names = [`runs:${id}`, taskId && `tasks:${taskId}`, batchId && `batch:${batchId}`];
    return [...names, ...tags.map((tag) => `tags:${tag}`)].flatMap((name) => (name ? `read:${name}` : []));
  }
  const toReadBatch = (id: string) => [`read:batch:${id}`, "read:runs"];
  return {
    "GET /api/v1/runs": () => ["read:runs"],
    "GET /api/v3/runs/*": toRead,
    "GET /realtime/v1/runs/*": toRead,
    "GET /realtime/v1/streams/*/*": toRead,
    "GET /api/v2/batches/*": toReadBatch,
    "GET /realtime/v1/batches/*": toReadBatch,
    "GET /realtime/v1/runs": (_id, { query }) => [
      "read:runs",
      ...(query.get("tags")?.split(",") ?? []).map((tag) => `read:tags:${tag}`),
    ],
    "POST /api/v1/tasks/*/trigger": (id) => [`trigger:tasks:${id}`, `write:tasks:${id}`],
    "POST /api/v1/waitpoints/tokens/*/complete": (id) => [`write:waitpoints:${id}`],
    "POST /realtime/v1/streams/*/input/*": (id) => [`write:inputStreams:${id}`],
  };
}

export class Access {
  readonly #secretKey: string;
  readonly #scopes: ReturnType<typeof scopesByRoute>;
  readonly #usedUp = new Set<string>();

  constructor(engine: Engine, secretKey: string) {
    this.#secretKey = secretKey;
    this.#scopes = scopesByRoute(engine);
  }

  /** Throws unless the caller may use this route, whose first parameter is `id`. Returns whether it has a public token. */
  async check(request: ApiRequest, route = "", id = ""): Promise<boolean> {
    const key = request.headers.authorization?.replace(/^Bearer /, "") ?? "";
    if (NEEDS_NO_KEY.some((open) => open === route) || timingSafeEqual(digest(key), digest(this.#secretKey)))
      return false;

    const token = await validateJWT(key, this.#secretKey);
    if (!token.ok)
      throw refusal(401, token.code === "ERR_JWT_EXPIRED" ? "Public token has expired" : "Invalid API key");
    const { scopes, otu: isForOneUse } = token.payload;
    const held = Array.isArray(scopes) ? scopes.map(String) : [];
    const needed = this.#scopes[route]?.(id, request) ?? [];
    if (!needed.some((scope) => held.some((own) => covers(own, scope)))) {
      throw refusal(403, `This call needs ${needed[0] ? `a token with the scope ${needed[0]}` : "the secret key"}.`);
    }
    if (this.#usedUp.has(key)) throw refusal(422, "This token is for one use, and has been used.");
    if (isForOneUse) this.#usedUp.add(key);
    return true;
  }

  /** For a caller that has triggered a run with a public token, and so cannot sign one for that run itself. */
  tokenToRead(runId: string): Promise<string> {
    const payload = { ...CLAIMS, scopes: [`read:runs:${runId}`] };
    return generateJWT({ secretKey: this.#secretKey, payload, expirationTime: "1h" });
  }
}
