import { createItemHooks } from "intake";
import { SiteError } from "../site.js";

export const itemFailureHooks = createItemHooks({
  item: ({ itemId, userId }) => ({ id: itemId, owner: userId }),
  classify: (error) =>
    error instanceof SiteError &&
    (error.status === 404 ? { reason: "gone", message: "The page is gone.", permanent: true } : { reason: "busy" }),
});
