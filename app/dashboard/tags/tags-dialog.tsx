import "./tags.css";
import { Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import type { ListedTag } from "../../contract/types.js";
import { Button } from "../parts/button.js";
import { Dialog } from "../parts/dialog.js";
import { IfMayChange } from "../parts/rights.js";
import { Pending } from "../parts/states.js";
import { number } from "../words/numbers.js";
import { RemoveTagDialog, RenameTagDialog } from "./change-tag.js";
import { OwnTagsOnly } from "./own-only.js";
import { useMatchingTags } from "./use-tags.js";

const AT_FIRST = 100;

type Props = { onChoose: (tag: string) => void; onClose: () => void };

/** Every tag of the library, to filter by, rename, merge or remove. */
export function TagsDialog({ onChoose, onClose }: Props) {
  const [typed, setTyped] = useState("");
  const [limit, setLimit] = useState(AT_FIRST);
  const [change, setChange] = useState<{ tag: ListedTag; Form: typeof RenameTagDialog }>();
  const { query, isCurrent } = useMatchingTags(typed.trim(), limit);
  const { tags = [], hasMore } = query.data ?? {};
  const groups = [
    { name: "Your tags", tags: tags.filter(({ own }) => own) },
    { name: "Automatic tags", tags: tags.filter(({ own }) => !own) },
  ];

  const row = (tag: ListedTag) => (
    <li key={tag.tag}>
      <button type="button" className="tag-choice" onClick={() => onChoose(tag.tag)}>
        <span className="clipped">{tag.tag}</span> <span className="faint">{number(tag.items)}</span>
      </button>
      <IfMayChange>
        <Button
          icon={Pencil}
          look="quiet icon"
          label={`Rename or merge ${tag.tag}`}
          onPress={() => setChange({ tag, Form: RenameTagDialog })}
        />
        <Button
          icon={Trash2}
          look="quiet icon"
          label={`Remove ${tag.tag}`}
          onPress={() => setChange({ tag, Form: RemoveTagDialog })}
        />
      </IfMayChange>
    </li>
  );

  return (
    <>
      <Dialog title="Tags" onClose={onClose}>
        <form
          className="field"
          onSubmit={(event) => {
            event.preventDefault();
            const chosen = (isCurrent && tags[0]?.tag) || typed.trim();
            if (chosen) onChoose(chosen);
          }}
        >
          <input
            type="search"
            aria-label="Find a tag"
            placeholder="Find a tag"
            maxLength={200}
            autoCapitalize="none"
            value={typed}
            onChange={({ target }) => {
              setTyped(target.value);
              setLimit(AT_FIRST);
            }}
          />
        </form>
        <div className="tag-list">
          {!query.data && <Pending query={query} />}
          {query.data && tags.length === 0 && (
            <p className="faint">{typed ? "No tag has that in its name." : "No item has a tag yet."}</p>
          )}
          {groups.map(
            ({ name, tags }) =>
              tags.length > 0 && (
                <section key={name} aria-label={name}>
                  <h3 className="eyebrow">{name}</h3>
                  <ul>{tags.map(row)}</ul>
                </section>
              ),
          )}
          {hasMore && (
            <Button look="small more" isBusy={!isCurrent} onPress={() => setLimit(limit * 3)}>
              Show more
            </Button>
          )}
        </div>
        <IfMayChange>
          <OwnTagsOnly />
        </IfMayChange>
      </Dialog>
      {change && <change.Form tag={change.tag} onClose={() => setChange(undefined)} />}
    </>
  );
}
