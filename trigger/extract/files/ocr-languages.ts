import { dirname, join } from "node:path";
import { requireExternal } from "../external-packages.js";

export type OcrLanguage = { code: string; packageName: string; version: string; dataFile: string };

/**
 * The languages that INTAKE_OCR_LANGUAGES names, English by default. It throws if one is not installed, so call it at
 * start. Only English is among `EXTERNAL_PACKAGES`; a deployed image must be told to install the others.
 *
 * @example
 * readOcrLanguages({ INTAKE_OCR_LANGUAGES: "eng,deu" }).map(({ packageName }) => packageName);
 */
export function readOcrLanguages(env: NodeJS.ProcessEnv = process.env): OcrLanguage[] {
  const codes = env.INTAKE_OCR_LANGUAGES?.toLowerCase().match(/[^\s,+]+/g) ?? ["eng"];
  return [...new Set(codes)].map(findLanguage);
}

function findLanguage(code: string): OcrLanguage {
  if (!/^[a-z]{3}(_[a-z]+)*$/.test(code)) {
    throw new Error(`INTAKE_OCR_LANGUAGES: "${code}" is not a Tesseract language code, such as eng, deu or chi_sim.`);
  }
  const packageName = `@tesseract.js-data/${code}`;
  try {
    const manifest = requireExternal.resolve(`${packageName}/package.json`);
    // Each package holds two models. This one leaves out the legacy engine's data, which Intake never uses.
    const dataFile = join(dirname(manifest), "4.0.0_best_int", `${code}.traineddata.gz`);
    return { code, packageName, version: requireExternal(manifest).version, dataFile };
  } catch (cause) {
    throw new Error(`INTAKE_OCR_LANGUAGES: "${code}" is not installed. Run: npm install ${packageName}`, { cause });
  }
}
