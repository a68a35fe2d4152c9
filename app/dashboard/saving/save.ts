import { navigate } from "wouter/use-browser-location";
import type { ImportView } from "../../contract/imports.js";
import type { ItemView, KnownItemView } from "../../contract/items.js";
import type { DateOrder } from "../../contract/rules.js";
import { hideUrlPasswords } from "../../contract/rules.js";
import { itemPath } from "../address.js";
import { cache } from "../api/cache.js";
import { ApiError, send, upload } from "../api/client.js";
import { showChange } from "../api/item-changes.js";
import { notify, withProgress } from "../parts/toasts.js";
import { titleOf } from "../words/naming.js";
import { counted, number } from "../words/numbers.js";
import { isArchived } from "../words/tags.js";

/** More than this at once are bulk work, which waits behind single saves. */
const MANY = 20;

export type Saved = { item: ItemView; isNew: boolean; wasInTrash: boolean };
export type Refused = { source: string | File; error: Error };

const savedBy = ({ status, body }: { status: number; body: ItemView | KnownItemView }): Saved => ({
  item: body,
  isNew: status === 201,
  wasInTrash: "wasInTrash" in body && body.wasInTrash,
});

export async function saveLink(link: { url: string; title?: string; tags?: string[]; note?: string }): Promise<Saved> {
  return savedBy(await send("POST", "/api/items", link));
}

async function saveFile(file: File, bulk: boolean, onProgress: (part: number) => void): Promise<Saved> {
  const fields = { bulk: String(bulk) };
  return savedBy(await upload("POST", "/api/items", { file, fields, onProgress }));
}

const nameOf = (source: string | File) =>
  typeof source === "string" ? hideUrlPasswords(source).slice(0, 80) : source.name;

const asError = (thrown: unknown) => (thrown instanceof Error ? thrown : new Error(String(thrown)));

export const notSaved = (source: string | File) => `${nameOf(source)} was not saved.`;

/** An archived item is not among the library's cards, where whoever has saved it would look. */
export function describeSave({ item, isNew, wasInTrash }: Saved): string {
  const saved = isNew ? "Saved" : "Already saved";
  if (wasInTrash) return `${saved}, and back from the trash${isArchived(item) ? " into the archive" : ""}`;
  return isArchived(item) ? `${saved}, in the archive` : saved;
}

function describeSaves(saved: Saved[]): string {
  const known = saved.filter(({ isNew }) => !isNew);
  const some = (test: (one: Saved) => boolean, words: string) => {
    const { length } = known.filter(test);
    return length > 0 ? `, ${number(length)} of them ${words}` : "";
  };
  const where =
    some(({ wasInTrash }) => wasInTrash, "back from the trash") +
    some(({ item }) => isArchived(item), "in the archive");
  const added = `Saved ${counted(saved.length - known.length, "item")}`;
  return known.length > 0 ? `${added}. ${number(known.length)} already saved${where}.` : added;
}

function announce(saved: Saved[]): void {
  const [first, second] = saved;
  if (second) notify({ text: describeSaves(saved) });
  else if (first) {
    const text = `${describeSave(first)}${first.isNew ? "" : ":"} ${titleOf(first.item)}`;
    notify({ text, link: { href: itemPath(first.item.id), label: "Open" } });
  }
}

/** Saves each in turn, so that one refusal costs none of the others. Resolves to the refusals. */
export async function saveAll(sources: (string | File)[]): Promise<Refused[]> {
  const [first] = sources;
  if (!first) return [];
  const isMany = sources.length > MANY;
  if (isMany && typeof first === "string") {
    const isTaken = await importFile(new File([sources.join("\n")], "Pasted links.txt"));
    return isTaken ? [] : sources.map((source) => ({ source, error: new Error("The import did not start.") }));
  }

  const saved: Saved[] = [];
  const refused: Refused[] = [];
  await withProgress(`Saving ${sources.length > 1 ? counted(sources.length, "item") : nameOf(first)}`, async (show) => {
    for (const [index, source] of sources.entries()) {
      const onProgress = (part: number) => show((index + part) / sources.length);
      try {
        const one = await (typeof source === "string"
          ? saveLink({ url: source })
          : saveFile(source, isMany, onProgress));
        if (!one.isNew) await showChange(one.item.id, one.item);
        saved.push(one);
      } catch (error) {
        refused.push({ source, error: asError(error) });
      }
      onProgress(1);
    }
  });
  void cache.invalidateQueries();
  announce(saved);
  return refused;
}

type ImportFields = { dates?: DateOrder; encoding?: string };

/** Starts an import and goes to its page. Resolves to whether it started. */
export async function importFile(file: File, fields: ImportFields = {}): Promise<boolean> {
  try {
    await withProgress(`Importing ${file.name}`, (onProgress) =>
      upload<ImportView>("POST", "/api/imports?wait=false", { file, fields, onProgress }),
    );
  } catch (error) {
    if (error instanceof ApiError && error.code === "ambiguous_dates") askForDateOrder(file, fields);
    else notify({ tone: "bad", text: `${file.name} was not imported.`, error: asError(error) });
    return false;
  }
  void cache.invalidateQueries();
  if (location.pathname !== "/imports") navigate("/imports");
  return true;
}

function askForDateOrder(file: File, fields: ImportFields): void {
  notify({
    tone: "bad",
    text: `${file.name} is not imported yet. It has dates such as 1/2/2024. Which day is that?`,
    answers: [
      { label: "1 February", onPress: () => importFile(file, { ...fields, dates: "day-first" }) },
      { label: "January 2", onPress: () => importFile(file, { ...fields, dates: "month-first" }) },
    ],
  });
}
