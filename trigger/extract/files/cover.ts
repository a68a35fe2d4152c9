import type { Sharp } from "sharp";

export type Cover = { bytes: Buffer; mediaType: string };

/** The longer side of a cover, in pixels: a card's width on a dense screen. */
export const COVER_SIDE = 800;

/** sharp copies no metadata unless asked, so a cover never tells where a photo was taken. */
export async function makeCover(image: Sharp): Promise<Cover> {
  const bytes = await image
    .resize(COVER_SIDE, COVER_SIDE, { fit: "inside", withoutEnlargement: true })
    .webp({ quality: 78, effort: 2 })
    .toBuffer();
  return { bytes, mediaType: "image/webp" };
}
