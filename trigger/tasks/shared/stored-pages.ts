// A link's pages are kept as one compressed file. An article's further pages repeat most of the first, so they add little.
import { createHash } from "node:crypto";
import { promisify } from "node:util";
import { brotliCompress, brotliDecompress, constants } from "node:zlib";
import type { NewFile } from "../../../db/content/files.js";
import type { PageList } from "../../../db/content/schema/files.js";
import type { Originals } from "../../extract/pages/page.js";

/** Each higher level takes much more time, for a few per cent. */
const BROTLI_QUALITY = 4;

export type PackedPages = Pick<NewFile, "mediaType" | "digest" | "pageList"> & { bytes: Buffer };

export async function packPages(originals: Originals, warning: string | null = null): Promise<PackedPages> {
  const whole = Buffer.concat(originals.map(({ bytes }) => bytes));
  const pages = originals.map(({ bytes, ...page }) => ({ ...page, size: bytes.length }));
  const params = { [constants.BROTLI_PARAM_QUALITY]: BROTLI_QUALITY, [constants.BROTLI_PARAM_SIZE_HINT]: whole.length };
  return {
    bytes: await promisify(brotliCompress)(whole, { params }),
    mediaType: /^[\w.+-]+\/[\w.+-]+/.exec(originals[0].contentType ?? "")?.[0] ?? "text/html",
    digest: `pages:${createHash("sha256").update(whole).digest("base64url")}`,
    pageList: { pages, warning },
  };
}

export async function unpackPages(packed: Buffer, { pages }: PageList): Promise<Originals> {
  const whole = await promisify(brotliDecompress)(packed);
  let end = 0;
  const [first, ...further] = pages.map(({ size, ...page }) => {
    end += size;
    return { ...page, bytes: whole.subarray(end - size, end) };
  });
  if (!first) throw new Error("The stored file lists no page.");
  return [first, ...further];
}
