import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { isStateTag } from "../../contract/rules.js";
import type { ListedTag } from "../../contract/types.js";
import { withParams } from "../address.js";
import { get } from "../api/client.js";
import { useLive } from "../api/live.js";
import { useServer } from "../api/server.js";

/** Long enough to skip the words on the way to the one that is meant. */
const PAUSE_MS = 150;

/** The star and the archive have controls of their own. */
async function readTags(q: string, limit: number, signal: AbortSignal) {
  const path = withParams("/api/tags", { q, limit: String(limit + 3) });
  const tags = (await get<{ tags: ListedTag[] }>(path, signal)).tags.filter(({ tag }) => !isStateTag(tag));
  return { tags: tags.slice(0, limit), hasMore: tags.length > limit };
}

export function useCommonTags(limit: number): ListedTag[] {
  const options = { everyMs: 15_000, enabled: useServer().savesContent };
  return useLive(["tags", "", limit], (signal) => readTags("", limit, signal), options).data?.tags ?? [];
}

/** The tags that contain what is being typed. */
export function useMatchingTags(typed: string, limit: number) {
  const [q, setQ] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(setQ, PAUSE_MS, typed);
    return () => clearTimeout(timer);
  }, [typed]);
  const query = useQuery({
    queryKey: ["tags", q, limit],
    queryFn: ({ signal }) => readTags(q, limit, signal),
    placeholderData: keepPreviousData,
  });
  return { query, isCurrent: q === typed && query.isSuccess && !query.isPlaceholderData };
}
