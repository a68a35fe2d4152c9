import { useMutation } from "@tanstack/react-query";
import { tagKey } from "../../contract/rules.js";
import type { TagChange } from "../../contract/types.js";
import { isCard, type Slot } from "../library/listing.js";
import { tag } from "../library/organise.js";
import { FormDialog } from "../parts/dialog.js";
import { useFirst } from "../parts/disclosure.js";
import { counted } from "../words/numbers.js";
import { plainTags } from "../words/tags.js";
import { TagsField } from "./tags-field.js";

/** The tags that these cards have: the user's own first, and then those that most of them share. */
function tagsOn(slots: Slot[]): string[] {
  const tags = new Map<string, { name: string; cards: number; isOwn: boolean }>();
  for (const card of slots.filter(isCard)) {
    for (const name of plainTags(card)) {
      const { cards = 0, isOwn = false } = tags.get(tagKey(name)) ?? {};
      tags.set(tagKey(name), { name, cards: cards + 1, isOwn: isOwn || card.ownTags.includes(name) });
    }
  }
  return [...tags.values()]
    .sort((a, b) => Number(b.isOwn) - Number(a.isOwn) || b.cards - a.cards)
    .map(({ name }) => name);
}

export function TagItemsDialog({ slots, onClose }: { slots: Slot[]; onClose: () => void }) {
  const ids = slots.map(({ id }) => id);
  const [present, more] = useFirst(tagsOn(slots), 12);
  const change = useMutation({
    meta: { showsOwnError: true },
    mutationFn: (change: TagChange) => tag(ids, change),
    onSuccess: onClose,
  });
  return (
    <FormDialog
      title={`Tag ${counted(ids.length, "item")}`}
      action="Save"
      state={change}
      onClose={onClose}
      onSubmit={(fields) =>
        change.mutate({ addTags: fields.getAll("tags").map(String), removeTags: fields.getAll("remove").map(String) })
      }
    >
      <TagsField label="Add tags" />
      {present.length > 0 && (
        <fieldset className="removals">
          <legend>Remove tags</legend>
          {present.map((name) => (
            <label key={name} className="check">
              <input type="checkbox" name="remove" value={name} /> <span className="clipped">{name}</span>
            </label>
          ))}
          {more}
        </fieldset>
      )}
    </FormDialog>
  );
}
