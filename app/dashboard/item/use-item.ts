import { useEffect, useRef } from "react";
import type { ItemView } from "../../contract/items.js";
import type { Page } from "../../contract/types.js";
import { get } from "../api/client.js";
import { useLive } from "../api/live.js";

const isAtWork = (item: ItemView | undefined) => item?.steps.some(({ closedAt }) => !closedAt);

/** An item comes with its whole text and every step, so at rest it is read only this often. */
export const AT_REST_MS = 10_000;

/** The item, live. At rest its card is polled instead, and a change in that has the item read again. */
export function useItem(encodedId: string) {
  const item = useLive(["item", encodedId], (signal) => get<ItemView>(`/api/items/${encodedId}`, signal), {
    everyMs: (data) => (isAtWork(data) ? 1000 : AT_REST_MS),
  });
  const card = useLive(["card", encodedId], (signal) => get<Page>(`/api/items?ids=${encodedId}`, signal), {
    enabled: item.isSuccess && !isAtWork(item.data),
  });

  const { refetch } = item;
  const last = useRef(card.data);
  useEffect(() => {
    if (card.data !== last.current) void refetch({ cancelRefetch: false });
    last.current = card.data;
  }, [card.data, refetch]);
  return item;
}
