const LEAST_LENGTH = 20;
const LEAST_VARIETY = 10;

/** How many different pairs of neighbours it has. Runs such as `aaa` and `123` have none, and a repeat adds none. */
function varietyOf(token: string): number {
  const pairs = new Set<string>();
  for (let at = 1; at < token.length; at++) {
    if (Math.abs(token.charCodeAt(at) - token.charCodeAt(at - 1)) > 1) pairs.add(token.slice(at - 1, at + 1));
  }
  return pairs.size;
}

/** It catches what is short or merely padded. No test can tell whether a token was chosen at random. */
export const isStrongEnough = (token: string): boolean =>
  token.length >= LEAST_LENGTH && varietyOf(token) >= LEAST_VARIETY;

export const TOO_WEAK =
  `is too easy to guess: it needs at least ${LEAST_LENGTH} characters, and more than repeats and runs. ` +
  "Make one with `openssl rand -hex 24`";
