import { MutationCache, QueryClient } from "@tanstack/react-query";
import { notify } from "../parts/toasts.js";
import { hasStatus } from "./client.js";

export const cache = new QueryClient({
  // A browser with no network can still reach a server on its own machine.
  defaultOptions: {
    queries: {
      networkMode: "always",
      retry: false,
      // The next poll is the retry. What is not polled would keep its error, and the notice about it, for good.
      refetchInterval: ({ state }) => state.status === "error" && !hasStatus(state.error, 404) && 2000,
    },
    mutations: { networkMode: "always" },
  },
  mutationCache: new MutationCache({
    onError: (error, _variables, _result, mutation) => {
      if (!mutation.meta?.showsOwnError) notify({ tone: "bad", text: error.message });
    },
    // Not awaited: a change is done when the server says so, however long the lists take to follow.
    onSettled: () => void cache.invalidateQueries(),
  }),
});
