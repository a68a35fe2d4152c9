import { crc32 } from "node:zlib";
import sharp from "sharp";
import { expect, test } from "vitest";
import { decodeHeic } from "../../../../trigger/extract/files/heic.js";
import { openImage, readImage } from "../../../../trigger/extract/files/image.js";
import { classifyFailure } from "../../../../trigger/library/failures.js";
import { photo } from "../../../support/files.js";

const failureOf = (bytes) => readImage(bytes).then(() => undefined, classifyFailure);

async function pngClaiming(width, height) {
  const png = await sharp(await photo())
    .png()
    .toBuffer();
  png.writeUInt32BE(width, 16);
  png.writeUInt32BE(height, 20);
  png.writeUInt32BE(crc32(png.subarray(12, 29)), 29);
  return png;
}

test.each(["jpeg", "png", "webp", "gif", "avif", "tiff"] as const)(
  "a %s image gives its size and a cover",
  async (format) => {
    const { cover, pageCount, ...size } = await readImage(
      await sharp(await photo({ width: 120, height: 80 }))
        .toFormat(format)
        .toBuffer(),
    );
    expect([size, pageCount]).toEqual([{ width: 120, height: 80 }, 1]);
    expect(await sharp(cover.bytes).metadata()).toMatchObject({ ...size, mediaType: cover.mediaType });
  },
);

test("a cover is small and carries no EXIF", async () => {
  const original = sharp(await photo({ width: 2000, height: 1000 })).withExif({ IFD0: { Artist: "Home address" } });
  const { cover } = await readImage(await original.toBuffer());
  const { width, height, exif } = await sharp(cover.bytes).metadata();
  expect({ width, height, exif }).toEqual({ width: 800, height: 400, exif: undefined });
});

test.each([
  [0, 120, 80],
  [6, 80, 120],
  [9, 120, 80],
])("with EXIF orientation %i, image and cover are %i × %i", async (orientation, width, height) => {
  const jpeg = await sharp(await photo({ width: 120, height: 80 }))
    .withMetadata({ orientation: 3 })
    .toBuffer();
  // sharp writes only valid values, so the tag is changed in place.
  jpeg.writeUInt16LE(orientation, jpeg.indexOf(Buffer.from("1201030001000000", "hex")) + 8);
  const image = await readImage(jpeg);
  expect(image).toMatchObject({ width, height });
  expect(await sharp(image.cover.bytes).metadata()).toMatchObject({ width, height });
});

test("an animation has the size of one frame", async () => {
  const frames = await Promise.all([1, 2, 3].map((seed) => photo({ width: 60, height: 40, seed })));
  const gif = await sharp(frames, { join: { animated: true } })
    .gif()
    .toBuffer();
  expect(await readImage(gif)).toMatchObject({ width: 60, height: 40 });
});

test("an image one pixel high still gets a cover", async () => {
  const { cover } = await readImage(await photo({ width: 20_000, height: 1 }));
  expect(await sharp(cover.bytes).metadata()).toMatchObject({ width: 800, height: 1 });
});

test("the pixel limit is applied to the header, before anything is decoded", async () => {
  expect(await openImage(await pngClaiming(25_000, 10_000))).toMatchObject({ width: 25_000 });
  expect(await failureOf(await pngClaiming(25_000, 10_001))).toEqual({
    reason: "too_large",
    permanent: true,
    message: expect.stringContaining("250 megapixels"),
  });
});

test.each([20, 3000])("an image cut off after %i bytes is unreadable", async (length) => {
  expect(await failureOf((await photo()).subarray(0, length))).toMatchObject({
    reason: "file_unreadable",
    permanent: true,
  });
});

test.each(["", '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'])(
  "%j is unsupported",
  async (content) => {
    expect(await failureOf(Buffer.from(content))).toMatchObject({ reason: "unsupported_content", permanent: true });
  },
);

test("a HEIC file with no image in it is unreadable", async () => {
  const bytes = Buffer.from("\0\0\0\x18ftypheic\0\0\0\0mif1heic");
  expect(await decodeHeic(bytes, 0)).toBeNull();
  expect(await failureOf(bytes)).toMatchObject({ reason: "file_unreadable" });
});
