import { createRequire } from "node:module";

// These packages read files that lie beside them, or are loaded by path, so they must stay out of any bundle. The
// imports are never called: Trigger.dev installs an external package only if its bundler has met an import of it.
const IMPORTS = {
  "@embedpdf/pdfium": () => import("@embedpdf/pdfium"),
  // @ts-expect-error The package has no types.
  "@tesseract.js-data/eng": () => import("@tesseract.js-data/eng"),
  // @ts-expect-error The package has no types.
  "heic-decode": () => import("heic-decode"),
  "markdown-it": () => import("markdown-it"),
  sharp: () => import("sharp"),
  "stopwords-iso": () => import("stopwords-iso"),
  "tesseract.js": () => import("tesseract.js"),
};

/** The packages that every bundle of the tasks must keep external. */
export const EXTERNAL_PACKAGES = Object.keys(IMPORTS);

/** Finds and loads external packages where they are installed, from the source and from a bundle alike. */
export const requireExternal = createRequire(import.meta.url);
