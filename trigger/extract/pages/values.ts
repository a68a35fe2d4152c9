import { MAX_URL_BYTES } from "../link.js";
import { oneLine } from "./html.js";
import { storable } from "./page.js";

// Pages put anything into their metadata. Each of these returns a clean value, or null.

export function line(value: unknown, maxLength = 500): string | null {
  if (typeof value !== "string" && typeof value !== "number") return null;
  const text = oneLine(storable(oneLine(String(value)).slice(0, maxLength)));
  return /^(|null|undefined|\[object Object\]|\{\{.*\}\})$/.test(text) ? null : text;
}

export function isoDate(value: unknown): string | null {
  const text = line(value, 60)?.replace(/^(\d{4})[/.]?(\d\d)[/.]?(\d\d)(?!\d)/, "$1-$2-$3");
  // Date.parse guesses at anything with a digit in it, and 01/02/2024 is two different days.
  if (!text || !/^\d{4}(-\d\d|$)|\b(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec).*\b\d{4}\b/i.test(text)) return null;
  const hasZone = /(z|\b(gmt|utc|[ecmp][sd]t)|:\d\d(\.\d+)? ?[+-]\d\d:?\d\d)$/i.test(text);
  const date = new Date(hasZone || /^[\d-]+$/.test(text) ? text : text + (/\dT\d/.test(text) ? "Z" : " UTC"));
  const year = date.getUTCFullYear();
  return year >= 1000 && year <= new Date().getUTCFullYear() + 5 && date.getTime() !== 0 ? date.toISOString() : null;
}

export function imageUrl(value: unknown, base: URL): string | null {
  const text = line(value, MAX_URL_BYTES + 1);
  // Any words at all resolve as a relative address, so one must look like a path or a file name.
  if (!text || /[<>]|\{\{|\$\{|\/(null|undefined)$/.test(text)) return null;
  if (!/^(https?:\/|\.{0,2}\/)|^[^\s:]+\/\S|\.(jpe?g|png|webp|gif|avif)(\?|$)/i.test(text)) return null;
  const url = URL.parse(text, base.href);
  if (!url || !/^https?:$/.test(url.protocol) || url.href.length > MAX_URL_BYTES) return null;
  return url.pathname === "/" && !url.search ? null : url.href;
}

export function languageCode(value: unknown): string | null {
  return /^[a-z]{2}(?![a-z])/.exec(line(value)?.toLowerCase() ?? "")?.[0] ?? null;
}

/** "1.299,00 €" and "$1,299.00" are both "1299.00". */
export function amount(value: unknown): string | null {
  if (typeof value === "number") return value >= 0 && value < 1e15 ? String(value) : null;
  const digits = /\d(?:[\d.,]|[ '](?=\d{3}))*/.exec(line(value, 40) ?? "")?.[0].replace(/[ ']|[.,]+$/g, "");
  if (!digits) return null;
  // The metadata standards prescribe a decimal point, so a lone point is one, whatever follows it.
  if (/^\d+(\.\d+)?$/.test(digits)) return digits;
  const [, whole = digits, fraction] = /^(.*)[.,](\d{1,2})$/.exec(digits) ?? [];
  return whole.replace(/\D/g, "") + (fraction ? `.${fraction}` : "");
}
