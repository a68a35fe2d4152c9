// A picture that a page or a file holds within itself gets an address of its own, so that the reader's HTML stays small
// and the picture is stored like any other.
import { createHash } from "node:crypto";

/** The name is reserved, so no site can have it. */
const ORIGIN = "https://embedded.invalid";

/** Pictures in base64, by their addresses. */
export type EmbeddedPictures = ReadonlyMap<string, string>;

export const isEmbedded = (url: string): boolean => url.startsWith(`${ORIGIN}/`);

export const embeddedUrl = (base64: string): string => `${ORIGIN}/${createHash("sha256").update(base64).digest("hex")}`;
