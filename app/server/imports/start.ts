import { subtle } from "node:crypto";
import type { DateOrder } from "../../../db/content/dates.js";
import { findLastEncoding } from "../../../db/content/imports/reads.js";
import { stageImport } from "../../../db/content/imports/stage.js";
import type { Scope } from "../../../db/ledger/reads/item.js";
import { DEFAULT_OWNER } from "../../../db/ledger/schema/items.js";
import { database } from "../../../trigger/index.js";
import { tidyFileName } from "../items/labels.js";
import { checkRows } from "./check-rows.js";
import { readFile } from "./files/read-file.js";
import type { ImportFile, Reading, Row } from "./files/row.js";

export type ImportOptions = Scope & { dates?: DateOrder; encoding?: string };

/** The rows as the file's last import read them, if that was in another encoding. Their labels are then corrected. */
async function misreadRows(
  file: ImportFile,
  owner: string,
  fileHash: string,
  { rows, encoding }: Reading,
): Promise<Row[]> {
  const last = await findLastEncoding(database(), owner, fileHash);
  if (!last || last === encoding) return [];
  // A zip's files may each have been read in an encoding of their own, so not all need fit this one.
  const before = await readFile(file, last).catch(() => undefined);
  return before?.rows.length === rows.length ? before.rows : [];
}

/** Reads the whole file and stores its rows, after which the import survives a restart. It adds no item yet. */
export async function startImport(file: ImportFile, options: ImportOptions): Promise<string> {
  const { owner = DEFAULT_OWNER, dates, encoding } = options;
  const reading = await readFile(file, encoding);
  const fileHash = Buffer.from(await subtle.digest("SHA-256", file.bytes)).toString("base64url");
  const batches = checkRows(reading, dates, encoding ? await misreadRows(file, owner, fileHash, reading) : []);
  return stageImport(
    database(),
    { owner, fileName: tidyFileName(file.name), fileHash, encoding: reading.encoding },
    batches,
  );
}
