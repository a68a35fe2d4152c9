import { setTimeout as sleep } from "node:timers/promises";
import type { CardView } from "../contract/items.js";
import type { Page } from "../server/items/read.js";
import type { Client, Globals } from "./client.js";
import { noteFailure } from "./exit.js";
import { print, showProgress, warn } from "./terminal.js";
import { activityOf, itemLine } from "./wording.js";

/** Work runs oldest first, so however many items are open, those that end next are among the first. */
const WATCHED = 100;
const POLL_MS = 300;

/** Waits until none of the items is processing, and prints each as it ends. Any that does not complete is a failure. */
export async function waitFor(client: Client, ids: string[], { json }: Globals): Promise<Map<string, CardView>> {
  const open = new Set(ids);
  const total = open.size;
  const ended = new Map<string, CardView>();

  while (open.size > 0) {
    const watched = [...open].slice(0, WATCHED);
    const { items } = await client.get<Page>("/api/items", { ids: watched.join(), limit: WATCHED });
    for (const id of watched) {
      const item = items.find((found) => found.id === id);
      if (item?.status === "processing") continue;
      open.delete(id);
      if (item?.status !== "completed") noteFailure();
      if (!item) warn(`${id}: It was deleted.`);
      else ended.set(id, item);
      if (item && !json) await print([itemLine(item)]);
    }

    const oldest = items.findLast(({ status }) => status === "processing");
    if (!oldest) continue;
    const activity = activityOf(oldest) ?? "Processing";
    if (total === 1) showProgress(activity);
    else showProgress(`${total - open.size} of ${total} done. ${activity}`, "many");
    await sleep(POLL_MS);
  }
  return ended;
}
