import { task } from "@trigger.dev/sdk";
import { download } from "../site.js";
import { itemFailureHooks } from "./hooks.js";

export const fetchPicture = task({
  id: "fetch-picture",
  ...itemFailureHooks,
  run: async ({ url }: { itemId: string; userId: string; url: string }) => {
    await download(`${url}.png`);
  },
});
