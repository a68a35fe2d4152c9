import { claimFailedRetry, dispatch } from "intake";
import { addBookmark, transaction } from "./db.js";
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
