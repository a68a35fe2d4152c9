import { useMutation } from "@tanstack/react-query";
import type { ItemView } from "../../contract/items.js";
import { itemPath } from "../address.js";
import { type Listing, replaceCard } from "../library/listing.js";
import { withProgress } from "../parts/toasts.js";
import { cache } from "./cache.js";
import { hasStatus, send, upload } from "./client.js";

export const itemApi = (id: string) => `/api${itemPath(id)}`;

export const sendFile = (id: string, what: "file" | "cover", file: File) =>
  withProgress(`Sending ${file.name}`, (onProgress) =>
    upload<ItemView>("PUT", `${itemApi(id)}/${what}`, { file, onProgress }),
  );

/** Shows a change at once wherever the item is held, and keeps a poll that began before it from undoing that. */
export async function showChange(id: string, item: ItemView | null): Promise<void> {
  const ofItem = { queryKey: ["item", encodeURIComponent(id)] };
  const listings = { queryKey: ["listing"] };
  await Promise.all([cache.cancelQueries(ofItem), cache.cancelQueries(listings)]);
  if (item) cache.setQueriesData(ofItem, item);
  else cache.removeQueries(ofItem);
  cache.setQueriesData<Listing>(listings, (listing) => listing && replaceCard(listing, id, item));
}

export function useItemChange<Input = void>(
  id: string,
  change: (input: Input) => Promise<{ body: ItemView }>,
  { showsOwnError = false } = {},
) {
  return useMutation({ mutationFn: change, onSuccess: ({ body }) => showChange(id, body), meta: { showsOwnError } });
}

/** Of several claims at once, one wins. To the others that is no error: the item is simply no longer in that status. */
export function useClaim(id: string, action: "retry" | "cancel" | "reprocess" | "dismiss" | "discard") {
  return useMutation({
    mutationFn: async () => {
      try {
        await showChange(id, (await send<ItemView>("POST", `${itemApi(id)}/${action}`)).body);
      } catch (error) {
        if (!hasStatus(error, 409)) throw error;
      }
    },
  });
}
