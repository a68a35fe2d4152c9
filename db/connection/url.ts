// A database's URL is usually written for another client: libpq, node-postgres or Prisma. The driver hands each option
// that it does not know to the server as a setting, and the server refuses the connection. So this sorts them first.
import { TLS_OPTIONS, type Tls, tlsOf } from "./tls.js";

/** These tune another client's pool, sockets or protocol. Intake has its own, and loses no protection without them. */
const TUNING =
  /^(keepalives.*|pool_.*|.*connection_(limit|lifetime)|(socket|tcp_user)_timeout|m(in|ax)_protocol_version|statement_cache_size|single_use_connections|load_balance_hosts|fallback_application_name|client_encoding|binary|pgbouncer|schema|uselibpqcompat|supa|workaround)$/;

/** These decide whom a client talks to, and how safely. One that is not honoured is refused, so it never goes unheeded. */
const SECURITY = /^(ssl|gss|krb|oauth_|scram_.*_key|require|service|hostaddr|passfile)/;

/** The driver honours these by itself. */
const DRIVER_SECURITY = ["sslnegotiation", "require_auth"];

/** These ask for no protection, or only say how to use Kerberos if the server should ask for it. */
const ASKS_NOTHING =
  /^(gssencmode=(disable|prefer)|sslcertmode=allow|sslsni=1|(sslcompression|sslkeylogfile|gsslib|gssdelegation|krbsrvname)=.*|\w*=)$/;

function split(url: string): { address: string; options: Record<string, string> } {
  const [address = "", ...query] = url.split("?");
  // As in every client, the last value of an option counts.
  return { address, options: Object.fromEntries(new URLSearchParams(query.join("?").replace(/#.*/, ""))) };
}

/** The URL with only what says where the database is, who connects, and with which of the server's settings. */
export function withoutForeignOptions(url: string): string {
  const { address, options } = split(url);
  const kept = Object.entries(options).filter(
    ([name]) => DRIVER_SECURITY.includes(name) || !(TUNING.test(name) || SECURITY.test(name)),
  );
  return kept.length > 0 ? `${address}?${new URLSearchParams(kept)}` : address;
}

/** What the driver is given for a URL. It throws if the URL asks for a protection that Intake cannot give. */
export function readUrl(
  url: string,
  env: NodeJS.ProcessEnv = process.env,
): { url: string; ssl: Tls; connectTimeout: number | undefined } {
  const { address, options } = split(url);
  for (const [name, value] of Object.entries(options)) {
    const isHonoured = [...TLS_OPTIONS, ...DRIVER_SECURITY].includes(name);
    if (SECURITY.test(name) && !isHonoured && !ASKS_NOTHING.test(`${name}=${value}`)) {
      throw new Error(
        `Intake cannot do what the option "${name}" of the database's URL asks. Remove it if you can do without.`,
      );
    }
  }

  const host = options.host || /\/\/(?:[^/]*@)?([^/:]*)/.exec(address)?.[1] || env.PGHOST || "";
  // A Unix socket never leaves the machine, and PostgreSQL offers no TLS on one. libpq ignores PGSSLMODE there too.
  const defaultMode = /^(\/|%2f)/i.test(host) ? "disable" : env.PGSSLMODE || env.PGSSL;
  const seconds = Number(options.connect_timeout);
  return {
    url: withoutForeignOptions(url),
    ssl: tlsOf(options, defaultMode),
    connectTimeout: seconds > 0 ? seconds : undefined,
  };
}
