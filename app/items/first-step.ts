import type { Kind } from "../../db/content/facts.js";
import type { StepSpec } from "../../trigger/index.js";
import { analyzeDocument, analyzeImage, classifyUrl, fetching } from "../../trigger/steps.js";
import type { Upload } from "./upload.js";

export function firstStepOfLink(url: string, forcedKind?: Kind): StepSpec {
  return classifyUrl.with({ url, forcedKind }, fetching(url));
}

/** The bytes decide. A file of neither kind goes to the task that its name suggests, which says what is wrong with it. */
export function firstStepOfFile({ id, kind, name }: Upload): StepSpec {
  const isDocument = kind ? kind === "document" : /\.pdf$/i.test(name ?? "");
  return (isDocument ? analyzeDocument : analyzeImage).with({ fileId: id });
}
