// A deployed task has variables but none of the operator's files, and Node reads NODE_EXTRA_CA_CERTS only from a file.
import { X509Certificate } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import tls from "node:tls";

/** Node 22.19 added these, so the types of Node 20 lack them. */
type TrustStore = { getCACertificates(): string[]; setDefaultCACertificates(certificates: string[]): void };

/** The certificates in INTAKE_CA_CERT, as PEM. It throws if the variable is set and holds none, or a damaged one. */
export function readPrivateAuthorities(env: NodeJS.ProcessEnv = process.env): string[] {
  const given = env.INTAKE_CA_CERT?.trim();
  if (!given) return [];
  // A field of one line turns line breaks into spaces or "\n", so only the base64 is read.
  const bodies = [...given.replace(/\\[rn]/g, "").matchAll(/BEGIN CERTIFICATE-+([^-]*)/g)].map(([, body = ""]) => body);
  if (bodies.length === 0 || given.includes("PRIVATE KEY")) {
    throw new Error(
      "INTAKE_CA_CERT must hold the text of a certificate, from -----BEGIN CERTIFICATE----- on, and no key.",
    );
  }
  try {
    return bodies.map((body) => new X509Certificate(Buffer.from(body, "base64")).toString());
  } catch (cause) {
    throw new Error("INTAKE_CA_CERT holds a damaged certificate. In .env, put its lines in double quotes.", { cause });
  }
}

const trusted = new Set<string>();

/** Adds them to the authorities that this process trusts by default, in every connection that it makes from now on. */
export function trustPrivateAuthorities(): void {
  for (const certificate of readPrivateAuthorities()) {
    if (!trusted.has(certificate)) trust(certificate);
    trusted.add(certificate);
  }
}

function trust(certificate: string): void {
  const store: typeof tls & Partial<TrustStore> = tls;
  if (store.getCACertificates && store.setDefaultCACertificates) {
    store.setDefaultCACertificates([...store.getCACertificates(), certificate]);
    return;
  }
  // An older Node cannot change its defaults, but every client takes its context from this function.
  // Adding to a context makes it forget NODE_EXTRA_CA_CERTS, so those are added again.
  const { NODE_EXTRA_CA_CERTS: file = "" } = process.env;
  const added = certificate + (existsSync(file) ? readFileSync(file, "utf8") : "");
  const create = tls.createSecureContext;
  store.createSecureContext = (options) => {
    const secure = create(options);
    if (!options?.ca) secure.context.addCACert(added);
    return secure;
  };
}
