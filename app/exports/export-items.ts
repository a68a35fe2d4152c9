import { setTimeout as sleep } from "node:timers/promises";
import type { Card } from "../../db/content/cards.js";
import { readCardsAfter } from "../../db/content/imports/export-page.js";
import { database, log } from "../../trigger/index.js";
import type { ExportFormat } from "../imports/schemas.js";
import { cardView } from "../items/views.js";
import { FORMATS } from "./formats.js";

/** Time for the last words to be sent, before the error breaks the connection. */
const FLUSH_MS = 100;

/**
 * Every item, the oldest first, read a page at a time as the text is taken. A database that is down at the start
 * rejects the promise. A later error ends the text with a line that says so, and is then thrown.
 */
export async function exportItems(format: ExportFormat): Promise<AsyncIterable<string>> {
  return write(format, await readCardsAfter(database()));
}

async function* write(format: ExportFormat, firstPage: Card[]): AsyncGenerator<string> {
  const { opening, item, closing, breakingOff } = FORMATS[format];
  yield opening;
  try {
    for (let page = firstPage; page.length > 0; page = await readCardsAfter(database(), page.at(-1))) {
      yield page.map((card) => item(cardView(card, undefined), card === firstPage[0])).join("");
    }
  } catch (err) {
    log.error({ err }, "An export was cut short.");
    // A proxy may hide the broken connection, and a saved file keeps no trace of it.
    yield breakingOff;
    await sleep(FLUSH_MS);
    throw err;
  }
  yield closing;
}
