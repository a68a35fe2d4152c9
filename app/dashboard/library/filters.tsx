import { Archive, Hash, Star, Trash2, X } from "lucide-react";
import { useState } from "react";
import { changeParams, type Params } from "../address.js";
import { useLastStats, useServer } from "../api/server.js";
import { Button } from "../parts/button.js";
import { Choices } from "../parts/choices.js";
import { TagsDialog } from "../tags/tags-dialog.js";
import { KIND_NAMES } from "../words/naming.js";
import { describeReason } from "../words/reasons.js";
import { DateFilter } from "./date-filter.js";

const VIEWS = [
  { name: "starred", icon: Star, label: "Show what is starred" },
  { name: "archived", icon: Archive, label: "Show the archive" },
  { name: "trash", icon: Trash2, label: "Show the trash" },
];

function narrow(change: Params): void {
  changeParams(change);
  scrollTo(0, 0);
}

export function Filters({ filter, hasArchived }: { filter: Params; hasArchived: boolean }) {
  const { status, kind, tag, date, reason, host, trash, failures, import: importId } = filter;
  const [showsTags, setShowsTags] = useState(false);
  const stats = useLastStats();
  // The counts are of the whole library, and would mislead beside a part of it.
  const counts = Object.values({ ...filter, status: null, sort: null }).some(Boolean) ? undefined : stats;

  return (
    <div className="filters">
      <Choices
        label="Status"
        chosen={status}
        onChoose={(status) => narrow({ status, reason: null })}
        options={[
          { value: undefined, name: "All" },
          { value: "processing", name: "Processing", count: counts?.processing },
          { value: "completed", name: "Completed", count: hasArchived ? undefined : counts?.completed },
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
          <Button icon={Hash} look="all-tags" onPress={() => setShowsTags(true)}>
            Tags
          </Button>
          <DateFilter filter={filter} onChange={narrow} />
          {VIEWS.map(({ name, icon, label }) => (
            <Button
              key={name}
              icon={icon}
              look="icon"
              label={label}
              isPressed={filter[name] === "true"}
              onPress={() => narrow({ [name]: filter[name] === "true" ? null : "true" })}
            />
          ))}
        </>
      )}
      {tag && <Applied name={tag} onRemove={() => narrow({ tag: null })} />}
      {date && <Applied name={`Dated ${date}`} onRemove={() => narrow({ date: null })} />}
      {trash && <Applied name="Trash" onRemove={() => narrow({ trash: null })} />}
      {reason && <Applied name={describeReason(reason).headline} onRemove={() => narrow({ reason: null })} />}
      {host && <Applied name={host} onRemove={() => narrow({ host: null })} />}
      {failures && <Applied name="One group of failures" onRemove={() => narrow({ failures: null })} />}
      {importId && <Applied name="From one import" onRemove={() => narrow({ import: null })} />}
      {showsTags && (
        <TagsDialog
          onClose={() => setShowsTags(false)}
          onChoose={(tag) => {
            setShowsTags(false);
            narrow({ tag });
          }}
        />
      )}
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
