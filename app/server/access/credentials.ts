import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { deleteSession, findSession, insertSession } from "../../../db/access/sessions.js";
import { recordUse, type TokenInUse } from "../../../db/access/tokens.js";
import { database, log } from "../../../trigger/index.js";
import { type Caller, OPERATOR } from "../api/caller.js";
import type { DatabaseWatch } from "../database-watch.js";
import { Guessing, type Sender } from "./guessing.js";
import { findNamedToken, looksNamed } from "./tokens.js";

/** A token is wrong if it has no caller. */
export type Checked = { caller?: Caller; wasSlowed?: boolean };

/**
 * Finds the caller behind a token or a session. Nothing is cached, so what one server ends is ended on all.
 * Only `INTAKE_TOKEN` is known without the database: for the rest an outage throws, and is never taken for a no.
 */
export class Credentials {
  readonly #operatorToken: string;
  readonly #watch: DatabaseWatch;
  readonly #guessing = new Guessing();
  #lastWrongBearer: string | undefined;

  constructor(operatorToken: string, watch: DatabaseWatch) {
    this.#operatorToken = operatorToken;
    this.#watch = watch;
  }

  async checkToken(secret: string, sender: Sender, sentAs: "bearer" | "form"): Promise<Checked> {
    const hash = this.#hash(secret);
    // Hashes have one length, so the time taken tells nothing of the token's.
    const isOperator = timingSafeEqual(Buffer.from(hash), Buffer.from(this.#hash(this.#operatorToken)));
    if (!isOperator && looksNamed(secret)) {
      // Nobody can guess one of these, so it never has to wait.
      const token = await this.#watch.during(() => findNamedToken(secret));
      if (token) return { caller: await this.#use(token) };
    }
    // A script that keeps sending a revoked token is not guessing, so it is counted and logged once.
    if (sentAs === "bearer" && hash === this.#lastWrongBearer) return {};

    const wait = this.#guessing.waitFor(sender, isOperator);
    if (wait > 0) await sleep(wait);
    if (isOperator) return { caller: OPERATOR };
    // Only after the wait, or sending a guess twice would tell at once that it is wrong.
    if (sentAs === "bearer") this.#lastWrongBearer = hash;
    return { wasSlowed: wait > 0 };
  }

  /** Resolves to the session's secret, for the cookie. */
  async startSession({ token }: Caller): Promise<string> {
    const secret = randomBytes(32).toString("base64url");
    await this.#watch.during(() => insertSession(database(), this.#hash(secret), token?.id ?? null));
    return secret;
  }

  async checkSession(secret: string): Promise<Checked> {
    const session = await this.#watch.during(() => findSession(database(), this.#hash(secret)));
    if (!session) return {};
    return { caller: session.token ? await this.#use(session.token) : OPERATOR };
  }

  endSession(secret: string): Promise<void> {
    return this.#watch.during(() => deleteSession(database(), this.#hash(secret)));
  }

  /** Keyed with `INTAKE_TOKEN`, so that a new one ends every session. */
  #hash(secret: string): string {
    return createHmac("sha256", this.#operatorToken).update(secret).digest("hex");
  }

  async #use({ id, name, owner, readOnly, isUseRecorded }: TokenInUse): Promise<Caller> {
    if (!isUseRecorded) {
      // A database that takes no writes can still be read.
      await this.#watch
        .during(() => recordUse(database(), id))
        .catch((err: unknown) => log.debug({ err }, "Could not record the use of a token."));
    }
    return { isOperator: false, token: { id, name }, owner: owner ?? undefined, isReadOnly: readOnly };
  }
}
