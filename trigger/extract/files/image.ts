import type { Sharp } from "sharp";
import { StepError } from "../../library/failures.js";
import { type Cover, makeCover } from "./cover.js";
import { detectFile } from "./file-type.js";
import { decodeHeic } from "./heic.js";
import { openPixels, openWithSharp, type Pixels, type Size } from "./pixels.js";

export type { Cover };

export const MAX_MEGAPIXELS = 250;

/** An image whose header has been read. Its size is as displayed, and only a TIFF has more than one page. */
export type OpenImage = Size & {
  pageCount: number;
  /** Runs a pipeline on the upright image. Damage beyond the header shows only now. */
  decode<T>(pipeline: (image: Sharp) => Promise<T>): Promise<T>;
};

/**
 * Reads an image's size as displayed, and makes its cover from the first frame or page.
 *
 * @example
 * const { width, height, cover } = await readImage(await readFile("photo.heic"));
 */
export async function readImage(bytes: Uint8Array): Promise<Size & { pageCount: number; cover: Cover }> {
  const { width, height, pageCount, decode } = await openImage(bytes);
  return { width, height, pageCount, cover: await decode(makeCover) };
}

/** Checks an image's type and size before any pixel is decoded. `page` counts from 0. */
export async function openImage(bytes: Uint8Array, page?: number): Promise<OpenImage> {
  const { kind, extension } = await detectFile(bytes);
  // sharp would also take SVG and other formats that nobody has agreed to run on strangers' files.
  if (kind !== "image") {
    throw new StepError("unsupported_content", "This is not a JPEG, PNG, WebP, GIF, AVIF, TIFF or HEIC image.", {
      permanent: true,
    });
  }
  const image = await openWithSharp(bytes, {
    page,
    autoOrient: true,
    // Cameras and editors write many small faults that every viewer forgives.
    failOn: "truncated",
    // A phone's photo has more tiles than libheif allows by default. Only its header is read here.
    unlimited: extension === "heic",
  });
  const header = await image.metadata().catch(blameFile);
  const { width, height } = header.autoOrient;
  if (width * height > MAX_MEGAPIXELS * 1e6) {
    const message = `This image has ${width} × ${height} pixels. The limit is ${MAX_MEGAPIXELS} megapixels.`;
    throw new StepError("too_large", message, { permanent: true });
  }
  // This takes longer than all else that is done with a phone's photo, so the cover and OCR share it.
  let heic: Promise<Pixels | null> | undefined;
  return {
    width,
    height,
    pageCount: header.format === "tiff" ? (header.pages ?? 1) : 1,
    async decode(pipeline) {
      if (header.compression !== "hevc") return pipeline(image.clone()).catch(blameFile);
      heic ??= decodeHeic(bytes, header.pagePrimary ?? 0);
      const pixels = await heic;
      if (!pixels) throw damaged();
      return pipeline(await openPixels(pixels));
    },
  };
}

function damaged(cause?: unknown): StepError {
  return new StepError("file_unreadable", "This image is damaged or incomplete.", { permanent: true, cause });
}

// libvips gives no error codes, only the words of whichever decoder failed.
const MACHINE_FAULT =
  /(out of|insufficient|not enough) memory|(to|cannot) allocate|alloc\w* (error|fail)|bad_alloc|no space/i;

function blameFile(error: unknown): never {
  const fromDecoder = error instanceof Error && error.name === "Error" && !MACHINE_FAULT.test(error.message);
  throw fromDecoder ? damaged(error) : error;
}
