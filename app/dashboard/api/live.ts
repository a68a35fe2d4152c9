import { keepPreviousData, notifyManager, type QueryKey, useQuery } from "@tanstack/react-query";
import { useRef, useSyncExternalStore } from "react";
import { cache, RETRY_MS } from "./cache.js";
import { hasStatus } from "./client.js";

/** A slow read is repeated less often, so that a tab never takes more than about a fifth of the server's time. */
const REST_PER_READ = 4;
const LONGEST_REST_MS = 10_000;

type Options<Data> = {
  everyMs?: number | ((data: Data | undefined) => number);
  /** While a new key loads, show the last key's data. */
  keepsPrevious?: boolean;
  enabled?: boolean;
  /** Whether data that is held from before is read again at once. */
  refetchOnMount?: boolean;
  /** Shown until the first read, if nothing is held from before. */
  initialData?: Data;
};

/** Polls while the tab is visible. Polling works through any proxy, and sees a change whichever process made it. */
export function useLive<Data>(
  queryKey: QueryKey,
  read: (signal: AbortSignal) => Promise<Data>,
  { everyMs = 1000, keepsPrevious, ...options }: Options<Data> = {},
) {
  const tookMs = useRef(0);
  return useQuery({
    ...options,
    queryKey,
    placeholderData: keepsPrevious ? keepPreviousData : undefined,
    queryFn: async ({ signal }) => {
      const start = performance.now();
      const data = await read(signal);
      tookMs.current = performance.now() - start;
      return data;
    },
    refetchInterval: ({ state }) => {
      const usualMs = typeof everyMs === "number" ? everyMs : everyMs(state.data);
      const restMs = Math.min(tookMs.current * REST_PER_READ, LONGEST_REST_MS);
      return Math.max(state.error ? Math.min(usualMs, RETRY_MS) : usualMs, restMs);
    },
  });
}

const watchQueries = (onChange: () => void) => cache.getQueryCache().subscribe(notifyManager.batchCalls(onChange));

/** Why something on the page could not be read again, if that is so. What is gone has a notice of its own. */
export function useStaleError(): Error | null {
  return useSyncExternalStore(watchQueries, () => {
    const shown = cache.getQueryCache().findAll({ type: "active", predicate: ({ state }) => state.data !== undefined });
    return shown.find(({ state }) => state.error && !hasStatus(state.error, 404))?.state.error ?? null;
  });
}
