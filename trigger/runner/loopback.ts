import { isIP } from "node:net";

/** Whether a host name or address, as a URL or a user writes it, can only mean this machine. */
export function isLoopback(hostname: string): boolean {
  return /^(localhost|\[?::1\]?)$/i.test(hostname) || (isIP(hostname) === 4 && hostname.startsWith("127."));
}
