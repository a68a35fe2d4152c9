import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { Readable } from "node:stream";
import { FailedBackup, readBackup, type Summary } from "../server/backup/format.js";
import { Client, type Globals, NotRunning } from "./client.js";
import { EXIT, ExitError } from "./exit.js";
import { report, showProgress } from "./terminal.js";
import { writeWholeFile } from "./whole-file.js";
import { counted, localTime, megabytes } from "./wording.js";

export const contentsOf = ({ rows }: Summary) =>
  `${counted(rows.items ?? 0, "item")} and ${counted(rows.files ?? 0, "file")}`;

const datedName = () => `intake-${localTime(new Date().toISOString()).replace(" ", "-").replaceAll(":", "")}.jsonl.gz`;

async function* received(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let size = 0;
  const opening: Uint8Array[] = [];
  try {
    for await (const piece of bytes) {
      size += piece.length;
      if (size < 2 ** 20) opening.push(piece);
      if (process.stderr.isTTY && size >= 2 ** 20) showProgress(`Writing: ${megabytes(size)}`);
      yield piece;
    }
  } catch (error) {
    // A server that fails late says why in the little that it has sent.
    const stated = await readBackup(Readable.from(opening)).catch((failure: unknown) => failure);
    throw stated instanceof FailedBackup ? stated : error;
  }
}

/** Backs up the running server or, if there is none, the database that the variables name. */
export async function backUp(given: string | undefined, options: Globals & { force?: boolean }): Promise<void> {
  if (given === "-") throw new ExitError(EXIT.usage, "A backup is read back before it counts, so it needs a file.");
  const path = given ?? datedName();
  const client = new Client(options);

  async function save(from: string, bytes: () => Promise<AsyncIterable<Uint8Array>>) {
    if (process.stderr.isTTY) showProgress("Copying the tables");
    const check = (draft: string) => readBackup(createReadStream(draft));
    const summary = await writeWholeFile(path, async () => received(await bytes()), {
      replace: options.force,
      check,
    });
    const { size } = await stat(path);
    await report(options, { file: path, bytes: size, ...summary }, [
      `Backed up ${contentsOf(summary)} from ${from} to ${path} (${megabytes(size)}).`,
    ]);
  }

  try {
    await save(client.origin, () => client.download("POST", "/api/backup"));
  } catch (error) {
    if (!(error instanceof NotRunning) || client.isNamed) throw error;
    const [{ readConfig }, { describeDatabase, withDatabase }, { streamBackup }] = await Promise.all([
      import("../server/config.js"),
      import("./local-database.js"),
      import("../server/backup/stream-backup.js"),
    ]);
    const config = readConfig();
    await withDatabase(config, {}, () => save(describeDatabase(config), async () => streamBackup(config)));
  }
}
