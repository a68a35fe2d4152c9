import { MutationCache, QueryClient } from "@tanstack/react-query";
import { notify } from "../parts/toasts.js";
import { hasStatus } from "./client.js";

/** What could not be read is tried again this often, so that the notice about it goes soon after its cause. */
export const RETRY_MS = 2000;

export const cache = new QueryClient({
  // A browser with no network can still reach a server on its own machine.
  defaultOptions: {
    queries: {
      networkMode: "always",
      retry: false,
      refetchInterval: ({ state }) => state.status === "error" && !hasStatus(state.error, 404) && RETRY_MS,
    },
    mutations: { networkMode: "always" },
  },
  mutationCache: new MutationCache({
    onError: (error, _variables, _result, mutation) => {
      if (!mutation.meta?.showsOwnError) notify({ tone: "bad", error });
    },
    // Not awaited: a change is done when the server says so, however long the lists take to follow.
    onSettled: () => void cache.invalidateQueries(),
  }),
});
