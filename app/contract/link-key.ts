// Which links are the same. When in doubt they differ, because a false match loses a link.
import { createHash } from "node:crypto";
import { TidyURL } from "tidy-url";
import { findOutdatedKeys, isSourceTaken, setKeys } from "../../db/content/sources.js";
import { database } from "../../trigger/index.js";

/** tidy-url's rules for single sites also drop search words and product variants, so only those for all sites are used. */
const LISTED = TidyURL.rules.find(({ name }) => name === "Global")?.rules ?? [];
/** On that list, but also the id of a record, a company or an article on some sites. */
const AMBIGUOUS = ["mbid", "cmpid", "ncid"];
const UNLISTED = [
  ...["_ga", "_gl", "dclid", "gad_campaignid", "gad_source", "gbraid", "srsltid", "wbraid"],
  ...["epik", "igsh", "igshid", "li_fat_id", "mibextid", "msclkid", "ttclid", "twclid", "yclid", "ysclid"],
];
const TRACKING = new Set(
  [...LISTED, ...UNLISTED].map((name) => name.toLowerCase()).filter((name) => !AMBIGUOUS.includes(name)),
);

const hash = (text: string) => createHash("sha256").update(text).digest("base64url");

/** A key begins with the rules that made it, so that `rekeyLinks` finds older ones. Raise the 2 with `identityOf`. */
const PREFIX = `link-2-${hash([...TRACKING].sort().join()).slice(0, 6)}:`;

function isTracking(pair: string): boolean {
  const [name = ""] = pair.toLowerCase().split("=", 1);
  return name.startsWith("utm_") || TRACKING.has(name);
}

/** The link without its password, its tracking parameters and its text fragment, which only highlights a passage. */
export function identityOf(url: string): string {
  const { protocol, username, host, pathname, search, hash: fragment } = new URL(url);
  const query = search
    .slice(1)
    .split("&")
    .filter((pair) => pair && !isTracking(pair))
    .join("&");
  const [place] = fragment.slice(1).split(":~:", 1);
  return `${protocol}//${username && `${username}@`}${host}${pathname}${query && `?${query}`}${place && `#${place}`}`;
}

/** A hash, because a link may be 8 KB long, which is more than an index takes. */
export const linkKeyOf = (url: string): string => PREFIX + hash(identityOf(url));

const BATCH = 1000;

/** Recomputes the keys that other rules made, after an upgrade or a restore, so that stored links still match. */
export async function rekeyLinks(): Promise<void> {
  for (let after: string | undefined = ""; after !== undefined; ) {
    const outdated = await findOutdatedKeys(database(), PREFIX, after, BATCH);
    if (outdated.length === 0) return;
    const keys = outdated.map(({ itemId, url }) => ({ itemId, key: linkKeyOf(url) }));
    // Another server may save one of these links meanwhile. The second try sees its item.
    const write = () => setKeys(database(), keys);
    await write().catch((error: unknown) => (isSourceTaken(error) ? write() : Promise.reject(error)));
    after = outdated.at(-1)?.itemId;
  }
}
