export const MAX_URL_BYTES = 8 * 1024;

export type ParsedLink = { ok: true; url: string; host: string } | { ok: false; why: string };

/** A line that is one link in spite of its spaces, as in "https://example.com/annual report.pdf". */
export const HAS_SPACES_IN_PATH = /^https?:\/\/[^/\s]+\/\S*(?: [^\s|-]\S*)+\.(?:pdf|html?|jpe?g|png)$/i;

const TOO_LONG = "The link is longer than the limit of 8 KB.";
const NOT_A_LINK = "That is not a link. A link looks like https://example.com/page.";

const INVISIBLE = /[\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]/g;
const WRAPPED = /^(?:<(.*)>|"(.*)"|'(.*)'|“(.*)”|\((.*)\)|\[[^\]]*\]\((.*)\))$/s;
// In "example.com:8080/page", what stands before the colon is a host.
const SCHEME = /^([a-z][a-z\d+-]*):(?!\d+(?:[/?#]|$))/i;
const NUMBER_LINK = /^(?:tel|sms|fax|geo|isbn):/i;
// Stricter than the URL standard, to which "notes", "3.14" and "me@example.com" are all hosts.
const BARE_HOST =
  /^(?:(?:[^\s/?#@:.]+\.)+\p{L}[\p{L}\p{M}\d-]+\.?|localhost|\d+(?:\.\d+){3}|\[[\da-f:.]+\]|[a-z][\w-]*(?=:\d))(?::\d+)?(?:[/?#]|$)/iu;
/** No top-level domain is called by one of these endings. */
const FILE_NAME =
  /^[^/?#]*\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|txt|csv|json|xml|html?|epub|jpe?g|png|gif|webp|avif|tiff?|hei[cf]|svg|mp[34]|exe|gz|rar|7z|eml|tsv)$/i;

/**
 * Reads a link as people type or paste it.
 *
 * @example
 * parseLink(" <Example.com/a?utm_source=mail> "); // url: "https://example.com/a?utm_source=mail"
 */
export function parseLink(typed: string): ParsedLink {
  const trimmed = typed.replace(INVISIBLE, "").trim();
  if (trimmed.length > MAX_URL_BYTES) return { ok: false, why: TOO_LONG };
  const text = WRAPPED.exec(trimmed)?.slice(1).join("").trim() ?? trimmed;
  if (!text) return { ok: false, why: "The link is empty." };
  if (/\shttps?:\/\//i.test(text)) return { ok: false, why: "That is more than a link. Give one link, by itself." };

  const scheme = (SCHEME.exec(text)?.[1] ?? NUMBER_LINK.exec(text)?.[0].slice(0, -1))?.toLowerCase();
  if (scheme && scheme !== "http" && scheme !== "https") {
    return {
      ok: false,
      why: `Only http and https links can be saved, and this one starts with "${scheme.slice(0, 20)}:".`,
    };
  }
  const url = scheme ? URL.parse(text) : withScheme(text.replace(/^\/\//, ""));
  if (!url) return { ok: false, why: NOT_A_LINK };
  if (url.href.length > MAX_URL_BYTES) return { ok: false, why: TOO_LONG };
  return { ok: true, url: url.href, host: url.hostname };
}

/** That of any script, and Markdown's. */
const PUNCTUATION = /[\p{Terminal_Punctuation}'"’”»…*`>]/u;
/** The full stop of an abbreviation, as in /wiki/Apple_Inc. or /wiki/Washington,_D.C., belongs to the link. */
export const ABBREVIATION = /_(?:Inc|Ltd|Co|Corp|Jr|Sr|(?:[A-Z]\.){1,9}[A-Z])\.$/;
const MAX_MARKS = 20;
const OPENERS: Record<string, string> = { ")": "(", "]": "[", "）": "（", "】": "【" };

/** A sentence's punctuation is no part of its link, but a bracket that the link itself opened is. */
export function withoutPunctuation(link: string): string {
  let rest = link;
  while (link.length - rest.length < MAX_MARKS && endsInPunctuation(rest)) rest = rest.slice(0, -1);
  return rest;
}

function endsInPunctuation(link: string): boolean {
  const last = link.slice(-1);
  const opener = OPENERS[last];
  if (opener) return link.split(last).length > link.split(opener).length;
  return PUNCTUATION.test(last) && !ABBREVIATION.test(link);
}

/** Public sites speak https. A numeric address, a local name or a port of its own mostly means plain http. */
function withScheme(text: string): URL | null {
  const plain = BARE_HOST.test(text) && !FILE_NAME.test(text) ? URL.parse(`http://${text}`) : null;
  if (!plain) return null;
  const isNamed = /\.[a-z]/.test(plain.hostname);
  const isSecure = plain.port ? plain.port.endsWith("443") : isNamed && !/^[^/?#]*:80(?!\d)/.test(text);
  return isSecure ? URL.parse(`https://${text}`) : plain;
}
