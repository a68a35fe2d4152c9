import type { Sharp, SharpOptions } from "sharp";

export type Size = { width: number; height: number };

/** Decoded pixels, row after row, one byte a channel. */
export type Pixels = Size & { data: Uint8Array; channels: 1 | 2 | 3 | 4 };

/** Starts a sharp pipeline. The caller has checked the image's size. */
export async function openWithSharp(bytes: Uint8Array, options: SharpOptions = {}): Promise<Sharp> {
  const { default: sharp } = await import("sharp");
  // No image comes twice, so the cache would only hold on to memory.
  sharp.cache(false);
  return sharp(bytes, { ...options, limitInputPixels: false });
}

export function openPixels({ data, ...raw }: Pixels): Promise<Sharp> {
  return openWithSharp(data, { raw });
}

export async function toGrey(image: Sharp): Promise<Pixels> {
  const grey = image.flatten({ background: "white" }).toColourspace("b-w");
  const { data, info } = await grey.raw().toBuffer({ resolveWithObject: true });
  return { data, width: info.width, height: info.height, channels: 1 };
}

/** A size times a factor, in whole pixels and never empty. */
export function scaled({ width, height }: Size, factor: number): Size {
  return { width: Math.max(1, Math.round(width * factor)), height: Math.max(1, Math.round(height * factor)) };
}
