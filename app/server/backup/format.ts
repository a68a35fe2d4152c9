// A backup is JSON lines in gzip: a header, then each table's heading and rows, then the number of rows in each table.
// gzip's checksums show a damaged byte, and the last line shows a missing part.
import { pipeline, type Readable } from "node:stream";
import { promisify } from "node:util";
import { constants, createGunzip, gzip } from "node:zlib";
import { z } from "zod";

export const FORMAT = "intake-backup-1";

const headerSchema = z.object({
  format: z.string(),
  schemaVersion: z.int().positive(),
  /** Less than `schemaVersion` where only the library has migrated. */
  contentVersion: z.int().nonnegative().optional(),
  takenAt: z.iso.datetime(),
});
const headingSchema = z.object({ table: z.string(), columns: z.array(z.string()) });
const endSchema = z.object({ rows: z.record(z.string(), z.int()) });
/** All that a backup holds if it failed after its reply had begun. */
const failureSchema = z.object({ failure: z.string() });
/** Each value as Postgres writes it in text, which loses nothing and which any version reads back. */
const rowSchema = z.array(z.string().nullable());
const lineSchema = z.union([rowSchema, headingSchema, endSchema]);

export type Header = z.infer<typeof headerSchema>;
export type Heading = z.infer<typeof headingSchema>;
export type Row = z.infer<typeof rowSchema>;
export type Summary = Header & z.infer<typeof endSchema>;

/** Memory holds about this much of a table at a time, or one row if that is larger. */
export const BATCH_BYTES = 4 * 1024 * 1024;

/** One gzip member. Members are joined by writing one after another, and an empty one changes nothing. */
export function pack(
  lines: (Header | z.infer<typeof lineSchema | typeof failureSchema>)[],
  { isHex = false } = {},
): Promise<Buffer> {
  const text = lines.map((line) => `${JSON.stringify(line)}\n`).join("");
  // Stored files are compressed already, so a search for repeats in their hex is slow and makes the result larger.
  return promisify(gzip)(text, isHex ? { strategy: constants.Z_HUFFMAN_ONLY } : { level: 3 });
}

export class FailedBackup extends Error {}

const notABackup = () => new Error("This is not a backup made by `intake backup`.");
const damaged = (how: string) => new Error(`The backup is damaged: ${how}.`);

async function* linesOf(source: Readable): AsyncGenerator<string, undefined> {
  let unfinished = "";
  let hasBegun = false;
  try {
    // An error of either stream reaches the loop.
    for await (const text of pipeline(source, createGunzip({ chunkSize: 256 * 1024 }), () => {}).setEncoding("utf8")) {
      hasBegun = true;
      const lines: string[] = text.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      yield* lines;
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "Z_BUF_ERROR") throw damaged("it is cut short");
    if (code !== "Z_DATA_ERROR") throw error;
    throw !hasBegun && message === "incorrect header check" ? notABackup() : damaged("its checksum does not match");
  }
}

function parse<Line>(schema: z.ZodType<Line>, line = ""): Line | undefined {
  try {
    return schema.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}

/**
 * Reads a backup to its end, and hands each table's rows to `take` in batches. It throws unless the backup is whole,
 * so nothing that `take` has done may be kept until it has resolved.
 */
export async function readBackup(
  source: Readable,
  take: (heading: Heading, rows: Row[]) => Promise<void> = async () => {},
): Promise<Summary> {
  let header: Header | undefined;
  let heading: Heading | undefined;
  let stated: Summary["rows"] | undefined;
  const counted = new Map<string, number>();
  let batch: Row[] = [];
  let batchBytes = 0;

  for await (const text of linesOf(source)) {
    if (!header) {
      header = parse(headerSchema, text);
      const { failure } = parse(failureSchema, text) ?? {};
      if (failure) throw new FailedBackup(`The backup failed. ${failure}`);
      if (!header) throw notABackup();
      if (header.format !== FORMAT) throw new Error("The backup's format is newer than this Intake. Upgrade Intake.");
      continue;
    }
    const line = parse(lineSchema, text);
    if (!line || stated) throw damaged("it has a line that does not belong");

    if (heading && batch.length > 0 && (!Array.isArray(line) || batchBytes > BATCH_BYTES)) {
      await take(heading, batch);
      [batch, batchBytes] = [[], 0];
    }
    if (Array.isArray(line)) {
      if (line.length !== heading?.columns.length) throw damaged("a row does not fit its table");
      batch.push(line);
      batchBytes += text.length;
      counted.set(heading.table, (counted.get(heading.table) ?? 0) + 1);
    } else if ("table" in line) heading = line;
    else stated = line.rows;
  }

  if (!header) throw notABackup();
  if (!stated) throw damaged("it is cut short");
  const [short] = Object.entries(stated).find(([table, rows]) => rows !== (counted.get(table) ?? 0)) ?? [];
  if (short) throw damaged(`the table ${short} does not have the rows that it should`);
  return { ...header, rows: stated };
}
