// `intake import` and `intake export`.
import { stat } from "node:fs/promises";
import { extname } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { ImportView } from "../imports/schemas.js";
import { Client, type Globals } from "./client.js";
import { EXIT, ExitError, noteFailure } from "./exit.js";
import { openFile } from "./sources.js";
import { report, showProgress, warn, write } from "./terminal.js";
import { writeWholeFile } from "./whole-file.js";
import { counted, megabytes } from "./wording.js";

const POLL_MS = 1000;

export async function importFile(path: string, options: Globals & { wait?: boolean; dates?: string }): Promise<void> {
  const client = new Client(options);
  const form = new FormData();
  form.set("file", path === "-" ? new File([await buffer(process.stdin)], "input") : await openFile(path));
  if (options.dates) form.set("dates", options.dates);

  // Adding a large file's rows takes longer than a reply may.
  let result = await client.call<ImportView>("POST", "/api/imports?wait=false", form);
  const awaited = options.wait ? ["adding", "processing", "cancelling"] : ["adding"];
  for (let pollMs = 50; awaited.includes(result.state); pollMs = Math.min(2 * pollMs, POLL_MS)) {
    const { completed, failed } = result.items;
    showProgress(`${completed + failed} of ${result.added + result.waiting} done, ${failed} failed`, result.state);
    await sleep(pollMs);
    result = await client.get<ImportView>(`/api/imports/${result.id}`);
  }

  const { read, added, duplicates, rejectedCount, waiting, items } = result;
  for (const { row, why } of result.rejected) warn(`Row ${row} was rejected: ${why}`);
  for (const { row, why } of result.warnings) warn(`Row ${row}: ${why}`);
  await report(options, result, [
    `Read ${counted(read, "row")}: ${added} added, ${duplicates} already saved, ${rejectedCount} rejected` +
      (waiting > 0 ? `, ${waiting} not added.` : "."),
    ...(options.wait && added > 0 ? [`${items.completed} completed, ${items.failed} failed.`] : []),
  ]);
  const isCancelled = ["cancelling", "cancelled"].includes(result.state);
  if (isCancelled) warn("The import was cancelled.");
  if (isCancelled || rejectedCount > 0 || (options.wait && items.failed > 0)) noteFailure();
}

export async function exportItems(
  path: string | undefined,
  options: Globals & { format?: string; force?: boolean },
): Promise<void> {
  const format = options.format ?? /^\.(html|csv)$/.exec(extname(path ?? "").toLowerCase())?.[1] ?? "json";
  const download = () => new Client(options).download("GET", `/api/export?format=${format}`);

  if (path !== undefined && path !== "-") {
    const { size } = await writeWholeFile(path, download, { replace: options.force, check: (draft) => stat(draft) });
    await report(options, { file: path, format, bytes: size }, [`Exported to ${path} (${megabytes(size)}).`]);
    return;
  }
  // An export is not escaped for a terminal.
  if (process.stdout.isTTY)
    throw new ExitError(EXIT.usage, "Give a file to write, as in `intake export items.json`, or a pipe.");
  for await (const bytes of await download()) if (!(await write(bytes))) return;
}
