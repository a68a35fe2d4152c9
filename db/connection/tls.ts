// How a connection is encrypted. libpq, node-postgres and Prisma each have their own words for it in a URL.
import { readFileSync } from "node:fs";
import type { ConnectionOptions, SecureVersion } from "node:tls";

export const TLS_OPTIONS = [
  "sslmode",
  "ssl",
  "requiressl",
  "sslaccept",
  "sslrootcert",
  "sslcrl",
  "sslcert",
  "sslkey",
  "sslidentity",
  "sslpassword",
  "ssl_min_protocol_version",
  "ssl_max_protocol_version",
] as const;

type Options = Partial<Record<(typeof TLS_OPTIONS)[number] | "sslnegotiation", string>>;

/** The driver's `ssl`. With "prefer" it goes on unencrypted if the server has no TLS; with options it never does. */
export type Tls = false | "prefer" | ConnectionOptions;

/** Each of libpq's modes, with the other values of `sslmode` or `ssl` that mean the same. */
const MODES = {
  disable: ["false", "0"],
  prefer: ["allow"],
  require: ["no-verify"],
  "verify-ca": [],
  "verify-full": ["true", "1"],
};
type Mode = keyof typeof MODES;

function modeOf(options: Options, defaultMode: string | undefined): Mode {
  const { sslmode, ssl, requiressl, sslaccept, sslrootcert, sslnegotiation } = options;
  // Prisma takes any other value of `sslaccept` for "strict".
  if (sslrootcert === "system" || (sslaccept && sslaccept !== "accept_invalid_certs")) return "verify-full";
  const given =
    sslmode ||
    ssl ||
    (requiressl === "1" && "require") ||
    defaultMode ||
    // node-postgres reads this by itself as `ssl=true`.
    (sslnegotiation === "direct" ? "verify-full" : "prefer");
  const found = Object.entries<string[]>(MODES).find(([mode, others]) => mode === given || others.includes(given));
  if (found) return found[0] as Mode;
  throw new Error(`The database's sslmode is "${given}". It must be one of ${Object.keys(MODES).join(", ")}.`);
}

/** `sslcert` is the client's certificate to libpq, which needs its key too. By itself it is Prisma's, and an authority. */
function authorityOf({ sslrootcert, sslcert, sslkey, sslaccept }: Options): string | undefined {
  if (sslrootcert) return sslrootcert === "system" ? undefined : sslrootcert;
  return sslkey || sslaccept === "accept_invalid_certs" ? undefined : sslcert;
}

/**
 * Node offers a key on the first of these curves only. Before version 18, PostgreSQL takes none but this one, and
 * would spend a round trip on asking for it.
 */
const CURVES = { ecdhCurve: "prime256v1:X25519:secp384r1:secp521r1:X448" };

const read = (path: string | undefined) => (path ? readFileSync(path) : undefined);

/** `defaultMode` holds where the options name none. */
export function tlsOf(options: Options, defaultMode: string | undefined): Tls {
  const mode = modeOf(options, defaultMode);
  if (mode === "disable") return false;

  const all: ConnectionOptions = {
    ca: read(authorityOf(options)),
    crl: read(options.sslcrl),
    cert: read(options.sslkey && options.sslcert),
    key: read(options.sslkey),
    pfx: read(options.sslidentity),
    passphrase: options.sslpassword,
    // Node has libpq's names for the versions, and refuses any other.
    minVersion: options.ssl_min_protocol_version as SecureVersion | undefined,
    maxVersion: options.ssl_max_protocol_version as SecureVersion | undefined,
  };
  const given: ConnectionOptions = Object.fromEntries(Object.entries(all).filter(([, value]) => value));
  if (mode === "prefer" && Object.keys(given).length === 0) return "prefer";

  // As in libpq, an authority that is named is checked in any mode, and the host's name only in verify-full.
  if (mode !== "verify-full" && given.ca)
    return { ...given, ...CURVES, rejectUnauthorized: true, checkServerIdentity: () => undefined };
  // Anyone can get a certificate from a public authority, so with those the name is checked in verify-ca too.
  return { ...given, ...CURVES, rejectUnauthorized: mode.startsWith("verify") || Boolean(given.crl) };
}
