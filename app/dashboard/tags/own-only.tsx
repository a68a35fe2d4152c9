import { useMutation, useQuery } from "@tanstack/react-query";
import type { TagSettings } from "../../contract/types.js";
import { cache } from "../api/cache.js";
import { get, send } from "../api/client.js";
import { Problem } from "../parts/dialog.js";

const PATH = "/api/tags/automatic";
const queryKey = ["tag settings"];

export function OwnTagsOnly() {
  const { data } = useQuery({ queryKey, queryFn: ({ signal }) => get<TagSettings>(PATH, signal) });
  const change = useMutation({
    meta: { showsOwnError: true },
    mutationFn: (ownOnly: boolean) => send<TagSettings>("PUT", PATH, { ownOnly }),
    onSuccess: ({ body }) => cache.setQueryData(queryKey, body),
  });
  return (
    <>
      <label className="check">
        <input
          type="checkbox"
          disabled={!data}
          checked={change.isPending ? change.variables : (data?.ownOnly ?? false)}
          onChange={({ target }) => change.mutate(target.checked)}
        />
        Tag new items only with my own tags
      </label>
      <Problem error={change.error} />
    </>
  );
}
