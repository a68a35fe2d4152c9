import { detectFile } from "../../../../trigger/extract/files/file-type.js";
import { Refusal } from "../../refusal.js";
import { readText } from "./read-text.js";
import type { ImportFile, Reading } from "./row.js";
import { textOf } from "./text.js";
import { readZip } from "./zip.js";

async function readSingle({ name, bytes }: ImportFile, named?: string): Promise<Reading> {
  const { text, encoding } = await textOf(bytes, named);
  if (!/\S/.test(text)) throw new Refusal(400, "empty_file", "The file is empty.");
  return { rows: await readText(text, name), encoding, warnings: [] };
}

/** Every row of a file in any format. It throws a `Refusal` if the file cannot be read faithfully, or has none. */
export async function readFile(file: ImportFile, encoding?: string): Promise<Reading> {
  const isZip = (await detectFile(file.bytes)).extension === "zip";
  const reading = await (isZip ? readZip(file.bytes, encoding) : readSingle(file, encoding));
  if (reading.rows.length > 0) return reading;
  throw new Refusal(400, "no_links", "The file has no links in a form that Intake knows. Nothing was imported.");
}
