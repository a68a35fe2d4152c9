import { setFlagsFromString } from "node:v8";
import { EXIT, ExitError } from "./exit.js";

/** The options that every command has, and `--owner`, which limits each request of a command that has it. */
export type Globals = { url?: string; json?: boolean; owner?: string };

/** The server understood the request and said no. Other requests may still succeed. */
export class Refused extends Error {}

/** Nothing listens at the server's address. */
export class NotRunning extends ExitError {}

/** `fetch` parses replies in WASM. V8 would optimize that after the first, and the command's exit would wait for it. */
const OPTIMIZE_WHEN_HOT = "--wasm-tiering-budget=1000000000";

const variable = (name: string) => process.env[name]?.trim() || undefined;

/** Where a server that was started with these variables can be reached from this machine. */
function localAddress(): string {
  const host = variable("INTAKE_HOST") ?? "127.0.0.1";
  const name = { "0.0.0.0": "127.0.0.1", "::": "::1" }[host] ?? host;
  return `${name.includes(":") ? `[${name}]` : name}:${variable("PORT") ?? 4310}`;
}

export const itemPath = (id: string) => `/api/items/${encodeURIComponent(id)}`;

/** The body of a reply, as it arrives. */
export async function* bytesOf({ body }: Response): AsyncIterable<Uint8Array> {
  try {
    yield* body ?? [];
  } catch {
    throw new Error("The server broke off before the end. Its log says why.");
  }
}

/** The server's API. */
export class Client {
  readonly origin: string;
  /** The user named the server, so it may have nothing to do with this folder's variables and database. */
  readonly isNamed: boolean;
  readonly #token = variable("INTAKE_TOKEN");
  readonly #owner: string | undefined;

  constructor({ url, owner }: Globals) {
    const named = url ?? variable("INTAKE_URL");
    const address = named ?? localAddress();
    const parsed = URL.parse(address.includes("://") ? address : `http://${address}`);
    if (!parsed || !/^https?:$/.test(parsed.protocol)) {
      const source = url !== undefined ? "--url" : named ? "INTAKE_URL" : "INTAKE_HOST and PORT";
      throw new ExitError(EXIT.usage, `${source} must give the server's address, such as http://127.0.0.1:4310.`);
    }
    // The error of `fetch` would quote the token.
    if (/[^!-~]/.test(this.#token ?? ""))
      throw new ExitError(EXIT.usage, "INTAKE_TOKEN must hold only ASCII letters, digits and punctuation.");
    setFlagsFromString(OPTIMIZE_WHEN_HOT);
    this.#owner = owner;
    this.origin = parsed.origin;
    this.isNamed = named !== undefined;
  }

  get<Reply>(path: string, query: Record<string, string | number | undefined> = {}): Promise<Reply> {
    const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, `${value}`]]));
    return this.call("GET", given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path);
  }

  async call<Reply>(method: string, path: string, body?: object): Promise<Reply> {
    return (await this.request(method, path, body)).json();
  }

  /** Resolves only to a success. */
  async request(method: string, path: string, body?: object): Promise<Response> {
    const isForm = body instanceof FormData;
    const url = new URL(this.origin + path);
    if (this.#owner !== undefined) url.searchParams.set("owner", this.#owner);
    const response = await fetch(url, {
      method,
      headers: {
        ...(this.#token && { authorization: `Bearer ${this.#token}` }),
        ...(body && !isForm && { "content-type": "application/json" }),
      },
      body: isForm ? body : JSON.stringify(body),
      // Following one would turn a POST into a GET, which would seem to succeed.
      redirect: "manual",
    }).catch((error: Error) => {
      throw this.#unreachable(error);
    });
    // Some other site, or a proxy's sign-in page, answers 200 too.
    const isPage = response.headers.get("content-type")?.includes("html") && !path.startsWith("/api/export");
    if (response.ok && !isPage) return response;
    throw await this.#refusal(response);
  }

  async download(method: string, path: string): Promise<AsyncIterable<Uint8Array>> {
    return bytesOf(await this.request(method, path));
  }

  #unreachable(error: Error): ExitError {
    const { code, message } = Object(error.cause ?? error);
    if (code !== "ECONNREFUSED")
      return new ExitError(EXIT.noServer, `No answer from ${this.origin}: ${message || code}.`);
    return new NotRunning(
      EXIT.noServer,
      `Intake is not running at ${this.origin}. Start it with \`intake start\`, or give its address with --url.`,
    );
  }

  async #refusal(response: Response): Promise<Error> {
    const { status, headers } = response;
    const { code, message }: Record<string, unknown> = Object((await response.json().catch(() => undefined))?.error);
    const noServer = (why: string) => new ExitError(EXIT.noServer, `The server at ${this.origin} ${why}`);
    if (typeof message !== "string") {
      if (status === 413) return new Refused("It is too large for the proxy in front of Intake.");
      const elsewhere = headers.get("location");
      return noServer(elsewhere ? `redirects to ${elsewhere}.` : `did not answer as Intake does (HTTP ${status}).`);
    }
    if (status === 401 || code === "too_many_wrong_tokens") {
      const problem = this.#token ? "does not know this token, which may have been revoked" : "wants a token";
      return noServer(`${problem}. Set INTAKE_TOKEN to yours, or put it in .env.`);
    }
    if (code === "operator_only")
      return noServer("lets only its operator do this, and INTAKE_TOKEN here is a named token.");
    return status === 403 || status === 503 ? noServer(`says: ${message}`) : new Refused(message);
  }
}
