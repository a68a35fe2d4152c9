import { type Pdfium, readOutput } from "./pdfium.js";

const ARABIC = /\p{scx=Arabic}/u;
// PDFium spells these out itself, the right way round, when a font maps them to one character.
const IN_ORDER = /^(?:ل[اأإآ]|الله)$/u;

/**
 * The text of a layer with Arabic in it. PDFium puts a right-to-left word in order by reversing its characters, which
 * also reverses the letters within a ligature, and so misspells every word with a lam-alef. Letters that share an
 * origin came from one glyph, and are turned back.
 */
export function readArabicLayer(pdfium: Pdfium, layer: number): string {
  const glyphs: { letters: string[]; origin?: Buffer }[] = [];
  for (let index = 0, count = pdfium.FPDFText_CountChars(layer); index < count; index++) {
    const letter = String.fromCodePoint(Math.min(pdfium.FPDFText_GetUnicode(layer, index) >>> 0, 0x10ffff));
    // A glyph that its font maps to no letter comes out as its number, which reads as a letter of some other script.
    if (letter > "\x7f" && pdfium.FPDFText_HasUnicodeMapError(layer, index) === 1) continue;
    const origin = ARABIC.test(letter)
      ? readOutput(pdfium, 16, (at) => pdfium.FPDFText_GetCharOrigin(layer, index, at, at + 8))
      : undefined;
    const last = glyphs.at(-1);
    if (origin && last?.origin?.equals(origin)) last.letters.push(letter);
    else glyphs.push({ letters: [letter], origin });
  }
  return glyphs.map(({ letters }) => (IN_ORDER.test(letters.join("")) ? letters : letters.reverse()).join("")).join("");
}
