// What every page knows about the server.
import { useQuery } from "@tanstack/react-query";
import type { z } from "zod";
import type { ownersSchema, serverSchema, statsSchema } from "../../contract/types.js";
import { cache } from "./cache.js";
import { get } from "./client.js";
import { useLive } from "./live.js";

type Server = z.infer<typeof serverSchema>;
export type Stats = z.infer<typeof statsSchema>;

const knownServer = () => cache.getQueryData<Server>(["server"]);

/** Stands for whoever was signed in when the page was loaded. */
export const callerKey = (server = knownServer()) => JSON.stringify(server?.caller);

/** Someone else may have signed in while this tab was hidden. Nothing that it holds is theirs, so it starts again. */
async function readServer({ signal }: { signal: AbortSignal }): Promise<Server> {
  const server = await get<Server>("/api/server", signal);
  const known = knownServer();
  if (!known || callerKey(known) === callerKey(server)) return server;
  location.reload();
  return known;
}

export const useServerQuery = () =>
  useQuery({
    queryKey: ["server"],
    queryFn: readServer,
    staleTime: Number.POSITIVE_INFINITY,
    refetchOnWindowFocus: "always",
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
