import type { EmbeddedPictures } from "../embedded-pictures.js";
import { spellFormulas } from "./formulas.js";
import type { Html } from "./html.js";
import { spellIcons } from "./icons.js";
import { liftPictures } from "./inline-pictures.js";

/**
 * Changes a parsed page so that all it shows is text or an `<img>` with an address, which is all that the later steps
 * know. Returns the pictures that were written into it.
 */
export function simplify(html: Html, options: { isSavedCopy: boolean }): EmbeddedPictures {
  // Formulas may be drawn in SVG, and whatever SVG is left after the drawings is an icon.
  spellFormulas(html);
  const embedded = liftPictures(html, options);
  spellIcons(html);
  return embedded;
}
