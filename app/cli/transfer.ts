// `intake import` and `intake export`.
import { stat } from "node:fs/promises";
import { extname } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type ImportSummary, type ImportView, PASSWORDS_HEADER, type Remark } from "../contract/imports.js";
import { bytesOf, Client, type Globals } from "./client.js";
import { EXIT, ExitError, noteFailure } from "./exit.js";
import { openFile } from "./sources.js";
import { report, showProgress, warn, write } from "./terminal.js";
import { writeWholeFile } from "./whole-file.js";
import { counted, megabytes } from "./wording.js";

const POLL_MS = 1000;

/** Importing a file again merges every row, and naming them all would bury the rest. */
const MOST_MERGES_SHOWN = 20;

type ImportOptions = Globals & { wait?: boolean; dates?: string; encoding?: string };

const placeOf = ({ row, file }: Remark) => (row === 0 ? "The file" : `Row ${row}${file ? ` of ${file}` : ""}`);

function warnOfRows({ rejected, warnings, merged }: ImportView): void {
  for (const remark of rejected) warn(`${placeOf(remark)} was rejected: ${remark.why}`);
  for (const remark of warnings) warn(`${placeOf(remark)}: ${remark.why}`);
  for (const remark of merged.slice(0, MOST_MERGES_SHOWN)) warn(`${placeOf(remark)} was merged: ${remark.why}`);
  if (merged.length > MOST_MERGES_SHOWN) warn(`--json lists all ${merged.length} merged rows.`);
}

export async function importFile(path: string, options: ImportOptions): Promise<void> {
  const client = new Client(options);
  const form = new FormData();
  form.set("file", path === "-" ? new File([await buffer(process.stdin)], "input") : await openFile(path));
  form.set("dates", options.dates ?? "");
  form.set("encoding", options.encoding ?? "");

  // Adding a large file's rows takes longer than a reply may.
  let progress = await client.call<ImportSummary>("POST", "/api/imports?wait=false", form);
  const awaited = options.wait ? ["adding", "processing", "cancelling"] : ["adding"];
  for (let pollMs = 50; awaited.includes(progress.state); pollMs = Math.min(2 * pollMs, POLL_MS)) {
    const { items, added, waiting, state } = progress;
    showProgress(`${items.completed + items.failed} of ${added + waiting} done, ${items.failed} failed`, state);
    await sleep(pollMs);
    progress = await client.get<ImportSummary>(`/api/imports/${progress.id}/summary`);
  }

  const result = await client.get<ImportView>(`/api/imports/${progress.id}`);
  const { read, added, duplicates, rejectedCount, warningCount, waiting, removed, encoding, items } = result;
  const outcomes = [
    `${added} added, ${duplicates} already saved, ${rejectedCount} rejected`,
    waiting > 0 && `${waiting} not added`,
    removed > 0 && `${removed} removed again`,
    warningCount > 0 && counted(warningCount, "warning"),
  ];
  const isGuess = !options.encoding && !encoding?.startsWith("utf-");
  warnOfRows(result);
  await report(options, result, [
    `Read ${counted(read, "row")}${encoding === "utf-8" ? "" : ` as ${encoding}`}: ${outcomes.filter(Boolean).join(", ")}.`,
    ...(isGuess ? ["If letters came out wrong, import the file again with --encoding, which corrects them."] : []),
    ...(options.wait && added > 0 ? [`${items.completed} completed, ${items.failed} failed.`] : []),
  ]);
  const isCancelled = ["cancelling", "cancelled"].includes(result.state);
  if (isCancelled) warn("The import was cancelled.");
  if (isCancelled || rejectedCount > 0 || (options.wait && items.failed > 0)) noteFailure();
}

export async function exportItems(
  path: string | undefined,
  options: Globals & { format?: string; force?: boolean; passwords?: boolean },
): Promise<void> {
  const format = options.format ?? /^\.(html|csv)$/.exec(extname(path ?? "").toLowerCase())?.[1] ?? "json";
  let passwordsLeftOut = 0;
  async function download() {
    const query = `format=${format}${options.passwords ? "&passwords=true" : ""}`;
    const client = new Client(options);
    const { owners } = await client.get<{ owners: unknown[] }>("/api/owners");
    if (owners.length > 1)
      warn(
        `This mixes the items of ${owners.length} owners, and an import gives them all to one. --owner keeps to one.`,
      );
    const response = await client.request("GET", `/api/export?${query}`);
    passwordsLeftOut = Number(response.headers.get(PASSWORDS_HEADER));
    if (passwordsLeftOut > 0)
      warn(`Left out the password in ${counted(passwordsLeftOut, "link")}. --passwords keeps it.`);
    return bytesOf(response);
  }

  if (path !== undefined && path !== "-") {
    const { size } = await writeWholeFile(path, download, { replace: options.force, check: (draft) => stat(draft) });
    const written = { file: path, format, bytes: size, passwordsLeftOut };
    await report(options, written, [`Exported to ${path} (${megabytes(size)}).`]);
    return;
  }
  // An export is not escaped for a terminal.
  if (process.stdout.isTTY)
    throw new ExitError(EXIT.usage, "Give a file to write, as in `intake export items.json`, or a pipe.");
  for await (const bytes of await download()) if (!(await write(bytes))) return;
}
