import type { NewTokenView, TokenView } from "../contract/access.js";
import { Client, type Globals } from "./client.js";
import { type Line, report, styled, warn } from "./terminal.js";
import { localTime, rightsOf } from "./wording.js";

function lineOf(token: TokenView): Line {
  const use = token.lastUsedAt ? `last used ${localTime(token.lastUsedAt).slice(0, -3)}` : "never used";
  return [styled("dim", token.id), "  ", styled("bold", token.name), `  ${rightsOf(token)}  `, styled("dim", use)];
}

const readTokens = (client: Client) => client.get<{ tokens: TokenView[] }>("/api/tokens");

export async function listTokens(options: Globals): Promise<void> {
  const { tokens } = await readTokens(new Client(options));
  await report(options, { tokens }, tokens.map(lineOf));
  if (tokens.length === 0) warn("There are no named tokens. Make one with `intake tokens add`.");
}

/** Standard output has the token alone, for `$(…)`. */
export async function addToken(name: string, given: Globals & { readOnly?: boolean }): Promise<void> {
  const { owner, readOnly, ...options } = given;
  const made = await new Client(options).call<NewTokenView>("POST", "/api/tokens", { name, owner, readOnly });
  await report(options, made, [made.token]);
  warn(`"${made.name}" ${rightsOf(made)}. Keep the token now: it is not shown again.`);
}

export async function revokeToken(given: string, options: Globals): Promise<void> {
  const client = new Client(options);
  const [token, ...others] = (await readTokens(client)).tokens.filter(({ id, name }) => [id, name].includes(given));
  if (!token) throw new Error("No token has that id or name. `intake tokens` lists them.");
  if (others.length > 0) {
    warn(...[token, ...others].map(lineOf));
    throw new Error(`${others.length + 1} tokens have that name. Give the id of the one to revoke.`);
  }
  await client.request("DELETE", `/api/tokens/${encodeURIComponent(token.id)}`);
  await report(options, { revoked: token }, [`Revoked "${token.name}", and ended its sessions.`]);
}
