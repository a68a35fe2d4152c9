import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { History, Undo2 } from "lucide-react";
import type { ItemView, VersionView } from "../../contract/items.js";
import { get, send } from "../api/client.js";
import { itemApi, useItemChange } from "../api/item-changes.js";
import { Ago } from "../parts/ago.js";
import { Button } from "../parts/button.js";
import { IfMayChange } from "../parts/rights.js";
import { Empty, Pending } from "../parts/states.js";
import { counted } from "../words/numbers.js";

export function Versions({ item }: { item: ItemView }) {
  const query = useQuery({
    queryKey: ["versions", item.id, item.steps.filter(({ closedAt }) => closedAt).length],
    queryFn: ({ signal }) => get<{ versions: VersionView[] }>(`${itemApi(item.id)}/versions`, signal),
    placeholderData: keepPreviousData,
  });
  const restore = useItemChange(item.id, (id: number) => send("POST", `${itemApi(item.id)}/versions/${id}/restore`));
  if (!query.data) return <Pending query={query} />;

  const { versions } = query.data;
  if (versions.length === 0) {
    return (
      <div className="panel">
        <Empty icon={History} title="No versions yet">
          <p>The first is made once the item has been read.</p>
        </Empty>
      </div>
    );
  }
  return (
    <>
      <ol className="panel divided versions" aria-label="Versions">
        {versions.map((version) => (
          <li key={version.id} className="padded">
            <div>
              <strong dir="auto">{version.title ?? "Untitled"}</strong>
              <p className="faint">
                Version {version.id} · {originOf(version)} <Ago time={version.savedAt} /> ·{" "}
                {version.characters > 0 ? counted(version.characters, "character") : "no text"}
              </p>
              {version.opening && (
                <p className="opening" dir="auto">
                  {version.opening}
                </p>
              )}
            </div>
            {version.isCurrent ? (
              <span className="pill" data-tone="good">
                Current
              </span>
            ) : (
              <IfMayChange>
                <Button
                  icon={Undo2}
                  label={`Restore version ${version.id}`}
                  isBusy={restore.isPending || !!item.activity}
                  onPress={() => restore.mutate(version.id)}
                >
                  Restore
                </Button>
              </IfMayChange>
            )}
          </li>
        ))}
      </ol>
      <p className="faint">Each new original makes a version. Restoring one keeps the others.</p>
    </>
  );
}

function originOf({ hasOriginal, uploadName }: VersionView): string {
  if (uploadName !== null) return uploadName ? `${uploadName}, uploaded` : "uploaded";
  return hasOriginal ? "fetched" : "text only, saved";
}
