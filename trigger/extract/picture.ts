import { StepError } from "../library/failures.js";
import { safeFetch } from "./fetch/safe-fetch.js";
import { openImage } from "./files/image.js";
import { MEGABYTE } from "./limits.js";

const DOWNLOAD = { maxBytes: 10 * MEGABYTE, timeoutMs: 20_000, accept: "image/webp,image/*;q=0.9,*/*;q=0.5" };
const MAX_MEGAPIXELS = 50;
/** The width is the reader's on a dense screen. The height leaves room for a tall chart. */
const STORED = { width: 1400, height: 6000 };
const MAX_SVG_BYTES = MEGABYTE;

const SVG = /^\s*(<\?xml[^>]*>\s*)?(<!(doctype svg|--)[^>]*>\s*){0,5}<svg\b/i;

const tooLarge = () => new StepError("too_large", "The picture is too large to store.", { permanent: true });

export async function fetchPicture(url: string, { signal }: { signal?: AbortSignal } = {}): Promise<Buffer> {
  return (await safeFetch(url, { signal, ...DOWNLOAD })).bytes;
}

/** A picture of an article as it is stored: a WebP with no EXIF. A drawing in SVG is kept as it is. */
export async function shrinkPicture(bytes: Buffer): Promise<{ bytes: Buffer; mediaType: string }> {
  if (SVG.test(bytes.toString("utf8", 0, 4096))) {
    if (bytes.length > MAX_SVG_BYTES) throw tooLarge();
    return { bytes, mediaType: "image/svg+xml" };
  }
  const { width, height, decode } = await openImage(bytes);
  if (width * height > MAX_MEGAPIXELS * 1e6) throw tooLarge();
  const webp = await decode((image) =>
    image
      .resize({ ...STORED, fit: "inside", withoutEnlargement: true })
      .webp({ quality: 78, effort: 2 })
      .toBuffer(),
  );
  return { bytes: webp, mediaType: "image/webp" };
}
