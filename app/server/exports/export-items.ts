import { unescape as decodePercents } from "node:querystring";
import { setTimeout as sleep } from "node:timers/promises";
import { type ExportedCard, readCardsAfter } from "../../../db/content/imports/export-page.js";
import type { Scope } from "../../../db/ledger/reads/item.js";
import { database, log } from "../../../trigger/index.js";
import type { ExportFormat } from "../../contract/imports.js";
import { cardView } from "../items/views.js";
import { type Exported, FORMATS } from "./formats.js";

/** Time for the last words to be sent, before the error breaks the connection. */
const FLUSH_MS = 100;

type Options = { format: ExportFormat; keepsPasswords: boolean; scope: Scope };

const LINK_WITH_PASSWORD = /(:\/\/[^\s/?#:]*):[^\s/?#]*@/g;

/** A title or a note may hold a copy of the link, or of the one that the item had before it was corrected. */
function withoutPasswords(item: Exported): Exported {
  const url = URL.parse(item.url ?? "");
  // As it was typed, the item's own may have spaces, at which any other link ends.
  const typed = url?.password ? `:${decodePercents(url.password)}@` : "@";
  const [title = null, note = null] = [item.title, item.note].map((text) =>
    text?.replaceAll(typed, "@").replace(LINK_WITH_PASSWORD, "$1@"),
  );
  return { ...item, title, note, url: url?.password ? Object.assign(url, { password: "" }).href : item.url };
}

function exported({ tagsAreEdited, ...card }: ExportedCard, { keepsPasswords }: Options): Exported {
  const item = { ...cardView(card, undefined), tagsAreEdited };
  return keepsPasswords ? item : withoutPasswords(item);
}

/**
 * Every item in the scope, the oldest first, read a page at a time as the text is taken. A database that is down at the start
 * rejects the promise. A later error ends the text with a line that says so, and is then thrown.
 */
export async function exportItems(options: Options): Promise<AsyncIterable<string>> {
  return write(options, await readCardsAfter(database(), options.scope));
}

async function* write(options: Options, firstPage: ExportedCard[]): AsyncGenerator<string> {
  const { opening, item, closing, breakingOff } = FORMATS[options.format];
  yield opening;
  try {
    for (let page = firstPage; page.length > 0; page = await readCardsAfter(database(), options.scope, page.at(-1))) {
      yield page.map((card) => item(exported(card, options), card === firstPage[0])).join("");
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
