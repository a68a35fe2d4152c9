// A Word file is a zip of parts. They are unpacked within limits, because a small zip can hold gigabytes.
import { buffer } from "node:stream/consumers";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import type { Entry } from "yauzl";
import { StepError } from "../../library/failures.js";
import { MEGABYTE } from "../limits.js";

const MAX_UNPACKED_MEGABYTES = 200;
/** Of the XML, which takes many times its size in memory. */
const MAX_MARKUP_MEGABYTES = 20;
const MAX_ELEMENTS = 300_000;
const MAX_PARTS = 10_000;

export type Parts = {
  names: ReadonlySet<string>;
  readBytes(name: string): Promise<Buffer>;
  /** Text or markup. `decode` is for a part that is not XML, and so may be in any encoding. */
  readText(name: string, decode?: (bytes: Buffer) => string): Promise<string>;
};

const tooLarge = (limit: string) =>
  new StepError("too_large", `Once unpacked, this Word file is over the limit of ${limit}.`, { permanent: true });

/** yauzl stops at a part that is larger than it declares, so those sizes bound the work. */
export async function openParts(bytes: Buffer): Promise<Parts> {
  const { default: yauzl } = await import("yauzl");
  const zip = await yauzl.fromBufferPromise(bytes);
  if (zip.entryCount > MAX_PARTS) throw tooLarge(`${MAX_PARTS.toLocaleString("en")} parts`);
  const parts = new Map<string, Entry>();
  const declare = allowance(MAX_UNPACKED_MEGABYTES * MEGABYTE, `${MAX_UNPACKED_MEGABYTES} MB`);
  for await (const entry of zip.eachEntry()) {
    declare(entry.uncompressedSize);
    parts.set(entry.fileName, entry);
  }

  const spendOnPictures = allowance(MAX_UNPACKED_MEGABYTES * MEGABYTE, `${MAX_UNPACKED_MEGABYTES} MB`);
  const spendOnMarkup = allowance(MAX_MARKUP_MEGABYTES * MEGABYTE, `${MAX_MARKUP_MEGABYTES} MB of text and formatting`);
  const spendOnElements = allowance(
    MAX_ELEMENTS,
    `${MAX_ELEMENTS.toLocaleString("en")} elements of text and formatting`,
  );
  async function unpack(name: string, spend: (amount: number) => void): Promise<Buffer> {
    const entry = parts.get(name);
    if (!entry) throw new Error(`The part ${name} is missing.`);
    spend(entry.uncompressedSize);
    return buffer(await zip.openReadStreamPromise(entry));
  }
  // A part that is read twice counts once.
  const texts = new Map<string, string>();
  return {
    names: new Set(parts.keys()),
    // A picture is unpacked for each place that shows it.
    readBytes: (name) => unpack(name, spendOnPictures),
    async readText(name, decode = legacyHookDecode) {
      const known = texts.get(name);
      if (known !== undefined) return known;
      const text = decode(await unpack(name, spendOnMarkup));
      for (const _ of text.matchAll(/<[^/]/g)) spendOnElements(1);
      texts.set(name, text);
      return text;
    },
  };
}

function allowance(most: number, inWords: string): (amount: number) => void {
  let spent = 0;
  return (amount) => {
    spent += amount;
    if (spent > most) throw tooLarge(inWords);
  };
}
