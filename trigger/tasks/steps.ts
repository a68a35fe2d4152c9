// Each item task's id, input and policy. This file is light, so the server can enqueue without loading a task's code.
import "./observers.js";
import { z } from "zod";
import { KINDS } from "../../db/content/facts.js";
import { defineStep, type StepSpec } from "../index.js";

const link = z.object({ url: z.url() });
const storedFile = z.object({ fileId: z.uuid() });

/** A download may take ten minutes by itself. */
const WITH_DOWNLOAD = 900;

export const classifyUrl = defineStep({
  id: "classify-url",
  input: link.extend({ forcedKind: z.enum(KINDS).optional() }),
  policy: { maxDuration: 120 },
});

export const readPage = defineStep({
  id: "read-page",
  input: storedFile.extend({
    forcedKind: z.enum(KINDS).optional(),
    /** Read it even if it seems not to be the content. */
    keepAnyway: z.boolean().optional(),
    /** Fetch neither its cover nor its pictures. */
    offline: z.boolean().optional(),
  }),
  policy: { maxDuration: 120 },
});

export const readFile = defineStep({
  id: "read-file",
  input: storedFile.extend({ offline: z.boolean().optional() }),
  policy: { maxDuration: 120 },
});

export const importPdf = defineStep({ id: "import-pdf", input: link, policy: { maxDuration: WITH_DOWNLOAD } });

export const analyzeDocument = defineStep({
  id: "analyze-document",
  /** A password never reaches a step. `wrongPassword` has the item's failure and history say that one was tried. */
  input: storedFile.extend({ wrongPassword: z.boolean().optional() }),
  policy: { maxDuration: 600 },
});

export const PAGES_PER_CHILD = 4;

export const ocrPages = defineStep({
  id: "ocr-pages",
  input: storedFile.extend({ pages: z.array(z.int().positive()).min(1).max(PAGES_PER_CHILD) }),
  policy: { maxDuration: 600 },
});

/** Some formats are decoded whole, which takes 4 GB at the limit. Few images need that, so only a second attempt gets it. */
export const FOR_HUGE_IMAGES = { machine: "large-1x" } as const;

export const analyzeImage = defineStep({
  id: "analyze-image",
  /** `illustrates` marks the picture of a product or a book, whose text comes from its page. */
  input: z.union([storedFile, link.extend({ illustrates: z.boolean().optional() })]),
  policy: { maxDuration: 2 * WITH_DOWNLOAD },
});

export const analyzeMediaCover = defineStep({
  id: "analyze-media-cover",
  /** `originalId` is the page that names the picture. The cover goes to its reading, current or not. */
  input: z.union([storedFile, link.extend({ originalId: z.uuid().optional() })]),
  policy: { maxDuration: WITH_DOWNLOAD },
});

export const enrichItem = defineStep({
  id: "enrich-item",
  input: z.object({
    /** The PDF whose pages are the text. */
    pagesOf: z.uuid().optional(),
    /** Those of its pages that OCR has read. */
    scanned: z.array(z.int().positive()).optional(),
    /** The page's picture. A re-run may fetch it only once it has succeeded. */
    coverUrl: z.url().optional(),
    offline: z.boolean().optional(),
  }),
});

/** Of one version of an article. With 20 seconds for each, they fit the step's time. */
export const MAX_PICTURES = 40;

export const storePictures = defineStep({
  id: "store-pictures",
  /** `offline` stores only the pictures that are embedded in the original. */
  input: z.object({ offline: z.boolean().optional() }),
  policy: { maxDuration: WITH_DOWNLOAD },
});

export const restoreVersion = defineStep({ id: "restore-version", input: z.object({ version: z.int().positive() }) });

export const STEPS = [
  classifyUrl,
  readPage,
  readFile,
  importPdf,
  analyzeDocument,
  ocrPages,
  analyzeImage,
  analyzeMediaCover,
  enrichItem,
  storePictures,
  restoreVersion,
];

/** The options of a step that fetches `url`. */
export const fetching = (url: string) => ({ host: new URL(url).hostname });

/** The dependency of the steps that ask the model. */
export const MODEL_SERVER = "model-server";

/**
 * The step that enriches an item. It depends on the model server only if it will ask it, because its success counts as
 * that server's answer. Give `text` where it is known: the model is not asked about an empty one.
 */
export function enriching(input: Parameters<typeof enrichItem.with>[0], text?: string): StepSpec {
  const asksModel = process.env.INTAKE_MODEL_URL?.trim() && text?.trim() !== "";
  return enrichItem.with(input, asksModel ? { dependency: MODEL_SERVER } : {});
}
