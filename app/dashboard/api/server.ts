// What every page knows about the server.
import { useQuery } from "@tanstack/react-query";
import type { z } from "zod";
import type { ownersSchema, serverSchema, statsSchema } from "../../contract/types.js";
import { cache } from "./cache.js";
import { get } from "./client.js";
import { useLive } from "./live.js";

type Server = z.infer<typeof serverSchema>;
export type Stats = z.infer<typeof statsSchema>;

/** Stands for whoever was signed in when the page was loaded. */
export const callerKey = () => JSON.stringify(cache.getQueryData<Server>(["server"])?.caller);

export const useServerQuery = () =>
  useQuery({
    queryKey: ["server"],
    queryFn: ({ signal }) => get<Server>("/api/server", signal),
    staleTime: Number.POSITIVE_INFINITY,
  });

export function useServer(): Server {
  const { data } = useServerQuery();
  if (!data) throw new Error("No page is shown before the server has described itself.");
  return data;
}

const readStats = ({ signal }: { signal: AbortSignal }) => get<Stats>("/api/stats", signal);

/** The shell polls. Every caller of this would add a timer of its own, so pages read `useLastStats`. */
export const useStats = () => useLive(["stats"], (signal) => readStats({ signal }));

export const useLastStats = () => useQuery({ queryKey: ["stats"], queryFn: readStats, enabled: false }).data;

/** The owners that have items, for a caller that sees more than one's. */
export function useOwners(): string[] {
  const { data } = useLive(["owners"], (signal) => get<z.infer<typeof ownersSchema>>("/api/owners", signal), {
    everyMs: 15_000,
    enabled: useServer().caller.owner === null,
  });
  return data?.owners.map(({ owner }) => owner) ?? [];
}
