import { stageImport } from "../../db/content/imports/stage.js";
import { database } from "../../trigger/index.js";
import { tidyFileName } from "../items/labels.js";
import { checkRows } from "./check-rows.js";
import type { DateOrder } from "./files/dates.js";
import { readRows } from "./files/read-rows.js";

export type ImportFile = { name: string; bytes: Buffer };

/** Reads the whole file and stores its rows, after which the import survives a restart. It adds no item yet. */
export async function startImport({ name, bytes }: ImportFile, dateOrder?: DateOrder): Promise<string> {
  const batches = checkRows(await readRows(bytes, name), dateOrder);
  return stageImport(database(), tidyFileName(name), batches);
}
