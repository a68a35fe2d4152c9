import { task } from "@trigger.dev/sdk";
import { setTitle } from "../db.js";
import { download } from "../site.js";
import { itemFailureHooks } from "./hooks.js";

export const readLink = task({
  id: "read-link",
  retry: { maxAttempts: 4 },
  ...itemFailureHooks,
  run: async (payload: { itemId: string; userId: string; url: string }) => {
    const page = await download(payload.url);
    await setTitle(payload.itemId, page.text);
    if (page.hasPicture) await itemFailureHooks.trigger("fetch-picture", payload, { concurrencyKey: payload.userId });
  },
});
