// Slows the guessing of INTAKE_TOKEN. The right token is never refused, so nobody can be locked out. But it waits as
// long as a wrong one, or a guesser would hang up on every answer that is slow and lose no time.
//
// There is one count for the whole server, because an address says little: a proxy's users share one, and a guesser
// may have thousands.
import { log } from "../../../trigger/index.js";

/** So many wrong tokens are answered at once, and one of them is forgotten every `FORGET_MS`. */
const FREE_GUESSES = 10;
const FORGET_MS = 6000;
/** Each answer that is waiting lengthens the next one's wait, so guessing in parallel gains little. */
const WAIT_MS = { least: 1000, forEachOther: 100, most: 5000 };
const MOST_TRUSTED = 1000;
const LOG_EVERY_MS = 60_000;

/** What a request says of where it came from. Only `address` cannot be made up. */
export type Sender = { address?: string; forwardedFor?: string; userAgent?: string };

export class Guessing {
  /** When every wrong token so far will have been forgotten. */
  #forgottenAt = 0;
  #waitingUntil: number[] = [];
  /**
   * Senders whose last token was right, and when they were told so, after which they need not wait. To pose as one
   * gains a single guess, since a wrong token ends the trust.
   */
  readonly #trustedFrom = new Map<string, number>();
  #unlogged = 0;
  #nextLogAt = 0;

  /** Counts a try, and returns how many milliseconds its answer must wait. */
  waitFor(sender: Sender, isRight: boolean, now = performance.now()): number {
    const key = JSON.stringify(sender);
    const isSlowed = this.#forgottenAt - now > (FREE_GUESSES - 1) * FORGET_MS;
    const isTrusted = (this.#trustedFrom.get(key) ?? Infinity) <= now;
    const wait = isSlowed && !isTrusted ? this.#joinWaiting(now) : 0;

    this.#trustedFrom.delete(key);
    if (!isRight) this.#countWrong(sender, isSlowed, now);
    else {
      if (this.#trustedFrom.size >= MOST_TRUSTED) this.#trustedFrom.clear();
      this.#trustedFrom.set(key, now + wait);
    }
    return wait;
  }

  #joinWaiting(now: number): number {
    this.#waitingUntil = this.#waitingUntil.filter((until) => until > now);
    const wait = WAIT_MS.least + this.#waitingUntil.length * WAIT_MS.forEachOther;
    if (wait >= WAIT_MS.most) return WAIT_MS.most;
    this.#waitingUntil.push(now + wait);
    return wait;
  }

  #countWrong(sender: Sender, isSlowed: boolean, now: number): void {
    this.#forgottenAt = Math.min(Math.max(this.#forgottenAt, now) + FORGET_MS, now + FREE_GUESSES * FORGET_MS);
    this.#unlogged++;
    // A flood must not fill the log.
    if (isSlowed && now < this.#nextLogAt) return;
    if (isSlowed) this.#nextLogAt = now + LOG_EVERY_MS;
    log.warn(
      { ...sender, wrongTokens: this.#unlogged },
      isSlowed ? "Many wrong tokens are being tried, so answers are slowed." : "A wrong token was refused.",
    );
    this.#unlogged = 0;
  }
}
