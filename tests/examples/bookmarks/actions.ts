import { claimFailedRetry, dispatch } from "intake";
import { addBookmark, claimCompleted, deleteBookmark, transaction } from "./db.js";
import { itemFailureHooks } from "./trigger/hooks.js";

export async function save(userId: string, url: string) {
  const itemId = crypto.randomUUID();
  await transaction(async (tx) => {
    await addBookmark(tx, { id: itemId, userId, url });
    await itemFailureHooks.trigger("read-link", { itemId, userId, url }, { tags: [`user_${userId}`], tx });
  });
  await dispatch();
  return itemId;
}

export async function retry(userId: string, itemId: string) {
  return (await claimFailedRetry(itemId, { owner: userId })) ? 202 : 409;
}

/** Sets a completed row to `processing`, which only one click can do. The handle is for Realtime. */
export async function reanalyse(userId: string, itemId: string) {
  const [claimed] = await claimCompleted(itemId, userId);
  return claimed && itemFailureHooks.trigger("read-link", { itemId, userId, url: claimed.url });
}

/** The item goes with its row, and its run is cancelled. */
export const remove = (userId: string, itemId: string) => deleteBookmark(itemId, userId);
