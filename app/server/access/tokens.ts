import { createHash, randomBytes, randomUUID } from "node:crypto";
import type { Token } from "../../../db/access/schema/tokens.js";
import { deleteToken, findToken, insertToken, type TokenInUse } from "../../../db/access/tokens.js";
import { database, log } from "../../../trigger/index.js";

/** Tells people and secret scanners what a token is for, and spares the database a look-up of any other text. */
const PREFIX = "intake_";

/** 256 random bits need neither salt nor a slow hash. */
const hashOf = (secret: string) => createHash("sha256").update(secret).digest("hex");

/** The reply is the only place where the token itself ever stands. */
export async function makeToken(fields: Pick<Token, "name" | "owner" | "readOnly">) {
  const secret = PREFIX + randomBytes(32).toString("hex");
  const made = await insertToken(database(), { ...fields, id: randomUUID(), hash: hashOf(secret) });
  log.info({ tokenId: made.id, tokenName: made.name, owner: made.owner }, "A token was made.");
  return { ...made, token: secret };
}

export async function revokeToken(id: string): Promise<boolean> {
  const revoked = await deleteToken(database(), id);
  if (revoked) log.info({ tokenId: id, tokenName: revoked.name, owner: revoked.owner }, "A token was revoked.");
  return revoked !== undefined;
}

export const looksNamed = (secret: string): boolean => secret.startsWith(PREFIX);

export const findNamedToken = (secret: string): Promise<TokenInUse | undefined> =>
  findToken(database(), hashOf(secret));
