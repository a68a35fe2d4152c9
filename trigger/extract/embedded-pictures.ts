// A page that a browser has saved holds its pictures, as data: URLs. Each gets an address of its own before the page is
// read, so that the layout stays small and the picture is stored like any other.
import { createHash } from "node:crypto";

/** The name is reserved, so no site can have it. */
const ORIGIN = "https://embedded.invalid";
const DATA_URL = /(?<=\ssrc=["']?)data:image\/[\w.+-]+;base64,([\w+/=]+)/gi;
/** A shorter one is a placeholder or an icon. */
const LEAST_BASE64_LENGTH = 1000;

export const isEmbedded = (url: string): boolean => url.startsWith(`${ORIGIN}/`);

export const embeddedUrl = (base64: string): string => `${ORIGIN}/${createHash("sha256").update(base64).digest("hex")}`;

/** Returns the page with addresses in place of its embedded pictures, and those in base64 by their address. */
export function liftPictures(page: Buffer): { bytes: Buffer; pictures: Map<string, string> } {
  const pictures = new Map<string, string>();
  // Latin-1 gives each byte back as it was, whatever the page's encoding.
  const lifted = page.toString("latin1").replace(DATA_URL, (dataUrl, base64: string) => {
    if (base64.length < LEAST_BASE64_LENGTH) return dataUrl;
    const url = embeddedUrl(base64);
    pictures.set(url, base64);
    return url;
  });
  return { bytes: Buffer.from(lifted, "latin1"), pictures };
}
