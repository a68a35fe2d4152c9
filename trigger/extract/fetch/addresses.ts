import { isIP } from "node:net";
import ipaddr from "ipaddr.js";

export type AddressRange = ReturnType<typeof ipaddr.parseCIDR>;

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");
const NAT64 = ipaddr.parseCIDR("64:ff9b::/96");

/**
 * Reads the value of INTAKE_FETCH_ALLOW. An address with no prefix length stands for itself alone.
 *
 * @example
 * parseAllowedRanges("10.0.0.0/8, 192.168.1.20");
 */
export function parseAllowedRanges(text = ""): AddressRange[] {
  return (text.match(/[^,\s]+/g) ?? []).map((entry) => {
    const version = isIP(entry.replace(/\/.*/, ""));
    const range = entry.includes("/") ? entry : `${entry}/${version === 4 ? 32 : 128}`;
    if (version && ipaddr.isValidCIDR(range)) return ipaddr.parseCIDR(range);
    throw new Error(
      `INTAKE_FETCH_ALLOW holds "${entry}", which is not an address range. Write ranges such as 10.0.0.0/8,fd00::/8.`,
    );
  });
}

/** Whether an IP address is public, or within a range that the operator has allowed. */
export function mayFetch(address: string, allowed: AddressRange[]): boolean {
  const target = destination(address);
  const within = (range: AddressRange) => range[0].kind() === target.kind() && target.match(range);
  const isPublic = target.range() === "unicast" && (target.kind() === "ipv4" || within(GLOBAL_IPV6));
  return isPublic || allowed.some(within);
}

/** An IPv6 address that only wraps an IPv4 address is judged as that one. */
function destination(address: string) {
  const parsed = ipaddr.process(address);
  const isTranslated = parsed.kind() === "ipv6" && parsed.match(NAT64);
  return isTranslated ? ipaddr.fromByteArray(parsed.toByteArray().slice(12)) : parsed;
}
