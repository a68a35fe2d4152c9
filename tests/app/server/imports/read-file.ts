import { checkRows } from "../../../../app/server/imports/check-rows.js";
import { readFile as readRows } from "../../../../app/server/imports/files/read-file.js";

/** What an import makes of a file, short of adding it. */
export async function readFile(content, name = "", { dates, encoding } = {}) {
  const batches = [...checkRows(await readRows({ name, bytes: Buffer.from(content) }, encoding), dates)];
  return {
    links: batches
      .flatMap(({ entries }) => entries)
      .map(({ url, title, tags, note, savedAt, date: ownDate }) => ({
        ...{ url, title, tags, note, ownDate },
        date: savedAt ? new Date(savedAt).toISOString() : null,
      })),
    rejected: batches.flatMap(({ rejected }) => rejected),
    warnings: batches.flatMap(({ warnings }) => warnings),
  };
}

export const link = (url: string, labels = {}) => ({ url, title: null, tags: [], note: null, date: null, ...labels });
