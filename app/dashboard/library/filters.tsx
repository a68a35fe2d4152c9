import { Trash2, X } from "lucide-react";
import { changeParams, type Params } from "../address.js";
import { useLastStats, useServer, useTags } from "../api/server.js";
import { Button } from "../parts/button.js";
import { Choices } from "../parts/choices.js";
import { KIND_NAMES } from "../words/naming.js";
import { describeReason } from "../words/reasons.js";

function narrow(change: Params): void {
  changeParams(change);
  scrollTo(0, 0);
}

export function Filters({
  filter: { status, kind, tag, reason, host, q, trash, failures, import: importId },
}: {
  filter: Params;
}) {
  const stats = useLastStats();
  const tags = new Set([...useTags().map((common) => common.tag), ...(tag ? [tag] : [])]);
  // The counts are of the whole library, and would mislead beside a part of it.
  const counts = kind || tag || reason || host || q || trash || failures || importId ? undefined : stats;

  return (
    <div className="filters">
      <Choices
        label="Status"
        chosen={status}
        onChoose={(status) => narrow({ status, reason: null })}
        options={[
          { value: undefined, name: "All" },
          { value: "processing", name: "Processing", count: counts?.processing },
          { value: "completed", name: "Completed", count: counts?.completed },
          { value: "failed", name: "Failed", count: counts?.failed },
        ]}
      />
      {useServer().savesContent && (
        <>
          <select aria-label="Kind" value={kind ?? ""} onChange={({ target }) => narrow({ kind: target.value })}>
            <option value="">Any kind</option>
            {Object.entries(KIND_NAMES).map(([value, name]) => (
              <option key={value} value={value}>
                {name}
              </option>
            ))}
          </select>
          <select aria-label="Tag" value={tag ?? ""} onChange={({ target }) => narrow({ tag: target.value })}>
            <option value="">Any tag</option>
            {[...tags].sort(new Intl.Collator().compare).map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
          {!trash && (
            <Button icon={Trash2} look="icon" label="Show the trash" onPress={() => narrow({ trash: "true" })} />
          )}
        </>
      )}
      {trash && <Applied name="Trash" onRemove={() => narrow({ trash: null })} />}
      {reason && <Applied name={describeReason(reason).headline} onRemove={() => narrow({ reason: null })} />}
      {host && <Applied name={host} onRemove={() => narrow({ host: null })} />}
      {failures && <Applied name="One group of failures" onRemove={() => narrow({ failures: null })} />}
      {importId && <Applied name="From one import" onRemove={() => narrow({ import: null })} />}
    </div>
  );
}

function Applied({ name, onRemove }: { name: string; onRemove: () => void }) {
  return (
    <Button label={`Remove the filter ${name}`} onPress={onRemove}>
      <span className="clipped">{name}</span> <X />
    </Button>
  );
}
