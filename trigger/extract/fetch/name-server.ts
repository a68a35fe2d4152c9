import { Resolver } from "node:dns/promises";

const TIMEOUT_MS = 2000;

/**
 * Whether a name server itself says that there is no such host. The system's look-up cannot be taken at its word:
 * on macOS and behind some resolvers, it says the same of every host while the machine is offline.
 */
export function isUnknownHost(host: string): Promise<boolean> {
  return new Resolver({ timeout: TIMEOUT_MS, tries: 2 }).resolve4(host).then(
    () => false,
    ({ code }: NodeJS.ErrnoException) => code === "ENOTFOUND" || code === "ENODATA" || code === "EBADNAME",
  );
}
