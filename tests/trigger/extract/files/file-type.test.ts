import sharp from "sharp";
import { expect, test } from "vitest";
import { detectFile } from "../../../../trigger/extract/files/file-type.js";
import { pdf, photo } from "../../../support/files.js";

test.each([
  ["jpeg", "jpg"],
  ["png", "png"],
  ["webp", "webp"],
  ["gif", "gif"],
  ["avif", "avif"],
  ["tiff", "tif"],
] as const)("a %s image is known whole and by its head", async (format, extension) => {
  const bytes = await sharp(await photo({ width: 200, height: 150 }))
    .toFormat(format)
    .toBuffer();
  for (const head of [bytes, bytes.subarray(0, 4096), bytes.subarray(0, 64)]) {
    expect(await detectFile(head)).toEqual({ kind: "image", mediaType: `image/${format}`, extension });
  }
});

test.each(["", "\uFEFF", "\r\n\r\n", "<b>Warning</b>: headers already sent\n"])(
  "a PDF is known after %j",
  async (junk) => {
    const bytes = Buffer.concat([Buffer.from(junk), pdf(["Hello"])]);
    expect(await detectFile(bytes)).toEqual({ kind: "document", mediaType: "application/pdf", extension: "pdf" });
  },
);

test.each([
  ["nothing", ""],
  ["prose about PDFs", "Such a file starts with %PDF-1.7 and goes on with 1 0 obj."],
  ["an SVG", '<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'],
  ["an archive with a PDF in it", `PK\x03\x04${"\0".repeat(40)}${pdf(["Hello"])}`],
])("%s is unsupported", async (_, content) => {
  expect((await detectFile(Buffer.from(content))).kind).toBeNull();
});
