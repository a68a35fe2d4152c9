import { getBOMEncoding, legacyHookDecode, normalizeEncoding } from "@exodus/bytes/encoding.js";
import { chardet } from "jschardet";
import { readMarkup } from "./markup.js";
import type { Original } from "./page.js";

const CHARSET = /charset\s*=\s*["']?([\w:.-]+)/i;
/** Some pages put whole style sheets and scripts before their `<meta>` tags. */
const MAX_HEAD_BYTES = 1024 * 1024;
/** The detector's names that the Encoding Standard does not list, or gives another meaning. */
const STANDARD_NAMES: Record<string, string> = {
  ascii: "utf-8",
  "utf-16-le": "utf-16le",
  "utf-16-be": "utf-16be",
  CP932: "shift_jis",
  CP949: "euc-kr",
  CP874: "windows-874",
};

/** A page's text, in the encoding that it declares, or else the one that it seems to be in. */
export function decode({ bytes, contentType }: Pick<Original, "bytes" | "contentType">): string {
  const encoding =
    getBOMEncoding(bytes) ??
    normalizeEncoding(CHARSET.exec(contentType ?? "")?.[1] ?? "") ??
    (/^text\/(plain|markdown)/i.test(contentType ?? "") ? null : declaredInMarkup(bytes)) ??
    detectEncoding(bytes);
  return legacyHookDecode(bytes, encoding).replaceAll("\0", "");
}

function declaredInMarkup(bytes: Buffer): string | null {
  const head = bytes.toString("latin1", 0, MAX_HEAD_BYTES);
  const known = (label = "") => {
    const encoding = normalizeEncoding(label);
    // A declaration that could be read one byte at a time is not in UTF-16, whatever it says.
    return encoding?.startsWith("utf-16") ? "utf-8" : encoding;
  };
  let declared = known(/^\s*<\?xml[^>]{0,100}encoding\s*=\s*["']([\w:.-]+)/.exec(head)?.[1]);
  let isPastHead = false;
  readMarkup(head, {
    open(tag, { charset, content = "", "http-equiv": header = "" }) {
      isPastHead ||= tag === "body";
      if (tag !== "meta") return;
      declared ??= known(charset ?? (/^content-type$/i.test(header) ? CHARSET.exec(content)?.[1] : ""));
    },
    close() {},
    text() {},
    hasEnough: () => declared !== null || isPastHead,
  });
  return declared;
}

/** The encoding that the bytes seem to be in, by its name in the Encoding Standard. */
export function detectEncoding(bytes: Buffer, { canBeIso = true } = {}): string {
  const { MODERN_WEB, LEGACY_ISO } = chardet.EncodingEra;
  const encodingEra = canBeIso ? MODERN_WEB | LEGACY_ISO : MODERN_WEB;
  const name = chardet.detect(bytes, { encodingEra, maxBytes: bytes.length || 1 }).encoding ?? "";
  return STANDARD_NAMES[name] ?? normalizeEncoding(name) ?? "utf-8";
}
