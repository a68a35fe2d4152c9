import { expect, test } from "vitest";
import { cutExcerpts } from "../../../../trigger/extract/files/pdf-excerpt.js";
import { renderThumbnail, withPage } from "../../../../trigger/extract/files/pdf-page.js";
import { openPdf } from "../../../../trigger/extract/files/pdfium.js";
import { pdf, photo } from "../../../support/files.js";

const pictured = async (seed: number) => ({
  text: `Page ${seed}`,
  picture: { jpeg: await photo({ seed }), width: 640, height: 480 },
});
const PAGES = await Promise.all(Array.from({ length: 12 }, (_, index) => pictured(index + 1)));

async function excerptsOf(bytes: Buffer, groups: number[][]) {
  const excerpts = [];
  for await (const { excerpt } of cutExcerpts(bytes, groups)) excerpts.push(excerpt);
  return excerpts;
}

async function looksOf(bytes: Buffer, numbers: number[]) {
  const document = await openPdf(bytes);
  return numbers.map((number) => withPage(document, number, (page) => renderThumbnail(page, 200).data.join()));
}

test.each([false, true])(
  "excerpts look like their pages, and add up to about the file (shared resources: %s)",
  async (sharedResources) => {
    const bytes = pdf(PAGES, { sharedResources });
    const groups = [[1, 2, 3, 4], [5, 7, 9, 12], [6, 8, 10], [11]];
    const excerpts = await excerptsOf(bytes, groups);
    expect(Buffer.concat(excerpts).length).toBeLessThan(bytes.length * 1.1);
    expect(await looksOf(excerpts[1], [1, 2, 3, 4])).toEqual(await looksOf(bytes, groups[1]));
  },
);

test("a page with a filled-in field is left to be read from the whole", async () => {
  const bytes = pdf([PAGES[0], { ...PAGES[1], annotations: ["/Subtype/Widget/FT/Tx/T(name)/V(Ada)"] }]);
  expect(await excerptsOf(bytes, [[1], [2]])).toEqual([expect.any(Buffer), undefined]);
});

test("excerpts that would each repeat most of the file stop at a few times its size", async () => {
  const bytes = pdf([PAGES[0]]);
  const excerpts = await excerptsOf(bytes, Array(20).fill([1]));
  expect(Buffer.concat(excerpts.filter(Boolean)).length).toBeLessThan(bytes.length * 5.5);
  expect(excerpts).toHaveLength(20);
});
