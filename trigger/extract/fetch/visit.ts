import { unescape as percentDecode } from "node:querystring";
import { MAX_URL_BYTES } from "../link.js";
import { SafeFetchError } from "./errors.js";

const MAX_REDIRECTS = 10;

/** The way from a link to its content: where it has led so far, and what was picked up on the way. */
export class Visit {
  /** Where the visit stands. It never holds a password. */
  url: URL;
  #redirects = 0;
  readonly #credentials = new Map<string, { username: string; password: string }>();
  readonly #cookies = new Map<string, { domain: string; secure: boolean; pair: string }>();

  constructor(link: string) {
    this.url = this.#arriveAt(URL.parse(link), "Only http and https links of up to 8 KB can be fetched.");
  }

  follow(location: string | undefined): void {
    const host = this.url.hostname;
    if (++this.#redirects > MAX_REDIRECTS) {
      throw new SafeFetchError("fetch_refused", `The link redirects more than ${MAX_REDIRECTS} times.`);
    }
    const next = location ? URL.parse(location, this.url.href) : null;
    this.url = this.#arriveAt(next, `${host} redirected to something that is not a web address.`);
  }

  /** Some sites set a cookie and redirect to see whether it comes back. */
  keepCookies(setCookie: string[] = []): void {
    for (const line of setCookie.slice(0, 50)) {
      const pair = line.split(";", 1)[0]?.trim() ?? "";
      const shared = /;\s*domain=\.?([^;\s]+\.[^;\s]+)/i.exec(line)?.[1]?.toLowerCase();
      const domain = shared ? `.${shared}` : this.url.hostname;
      // No request may carry a control character, so browsers drop such a cookie too.
      if (!pair.includes("=") || /[^\t -~\x80-\xff]/.test(pair) || !this.#isAt(domain)) continue;
      this.#cookies.set(`${domain} ${pair.split("=", 1)}`, { domain, secure: /;\s*secure/i.test(line), pair });
    }
  }

  headers(): Record<string, string> {
    const user = this.#credentials.get(this.url.origin);
    const secret = user && Buffer.from(percentDecode(`${user.username}:${user.password}`)).toString("base64");
    const cookie = [...this.#cookies.values()]
      .filter(({ domain, secure }) => this.#isAt(domain) && (!secure || this.url.protocol === "https:"))
      .map(({ pair }) => pair)
      .join("; ");
    return { ...(secret && { authorization: `Basic ${secret}` }), ...(cookie && { cookie }) };
  }

  /** A link by which a later visit can come straight here. */
  urlWithCredentials(): string {
    return Object.assign(new URL(this.url), this.#credentials.get(this.url.origin)).href;
  }

  /** A domain with a leading dot includes its subdomains. */
  #isAt(domain: string): boolean {
    return domain.startsWith(".") ? `.${this.url.hostname}`.endsWith(domain) : this.url.hostname === domain;
  }

  #arriveAt(url: URL | null, complaint: string): URL {
    if (!url || !/^https?:$/.test(url.protocol) || url.href.length > MAX_URL_BYTES) {
      throw new SafeFetchError("fetch_refused", complaint);
    }
    if (url.username || url.password) {
      this.#credentials.set(url.origin, { username: url.username, password: url.password });
      url.username = "";
      url.password = "";
    }
    return url;
  }
}
