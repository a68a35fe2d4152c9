import { dirname, join } from "node:path";
import { requireExternal } from "../external-packages.js";
import { detectLanguage } from "../text/language.js";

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

/** Tesseract's codes for the languages that can be detected. */
const CODES =
  `amh ara aze bel ben bul cat ces chi_sim dan deu ell eng est eus fas fin fra guj heb hin hrv hun hye isl ita
  jpn kan kat kor lao lav lit mal mar msa nld nor ori pan pol por ron rus slk slv spa sqi srp swe tam tel tgl tha tur ukr
  urd vie yor`.split(/\s+/);
/** A sign or a logo has fewer letters, and says too little about its language. */
const FEWEST_LETTERS = 60;

const isoCodeOf = (code: string) => new Intl.Locale(code.slice(0, 3)).language;

/** Tells users what to install, if text that OCR has read is in a language that it was not set up for. */
export async function ocrLanguageWarning(text: string, env = process.env): Promise<string | null> {
  if (text.replace(/\P{L}+/gu, "").length < FEWEST_LETTERS) return null;
  const inUse = readOcrLanguages(env).map(({ code }) => code);
  // Given a language to expect, the detector names another only if it is sure.
  const language = isoCodeOf((await detectLanguage(text, inUse[0])) ?? "und");
  const code = CODES.find((known) => isoCodeOf(known) === language);
  if (!code || inUse.some((used) => isoCodeOf(used) === language)) return null;
  const name = new Intl.DisplayNames("en", { type: "language" }).of(language);
  return (
    `This scan is in ${name}, which OCR is not set up for, so some words are misread. To mend it, install ` +
    `@tesseract.js-data/${code}, restart with INTAKE_OCR_LANGUAGES=${[...inUse, code].join(",")}, and choose "Read again".`
  );
}
