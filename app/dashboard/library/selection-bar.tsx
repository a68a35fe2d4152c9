import { useMutation } from "@tanstack/react-query";
import { Archive, ArchiveRestore, BellOff, RotateCw, Star, StarOff, Tag, Trash2, Undo2, X } from "lucide-react";
import { useState } from "react";
import type { CardView } from "../../contract/items.js";
import { useServer } from "../api/server.js";
import { Button } from "../parts/button.js";
import { useShortcuts } from "../shell/shortcuts.js";
import { TagItemsDialog } from "../tags/tag-items-dialog.js";
import { number } from "../words/numbers.js";
import { isArchived, isStarred } from "../words/tags.js";
import { isCard, type Slot } from "./listing.js";
import { archive, dismiss, retry, star, trash, untrash } from "./organise.js";
import type { Selection } from "./use-selection.js";

type Props = { selection: Selection; cards: Slot[]; isTrash: boolean };

/** What can be done to the selected cards. With none selected, its keys act on the card that has the focus. */
export function SelectionBar({ selection, cards, isTrash }: Props) {
  const { savesContent } = useServer();
  const [tagging, setTagging] = useState<Slot[]>();
  const change = useMutation({ mutationFn: (act: () => Promise<void>) => act() });
  const run = (act: () => Promise<void>, onSuccess?: () => void) =>
    change.isPending || change.mutate(act, { onSuccess });

  function actionsOn(slots: Slot[]) {
    const ids = slots.map(({ id }) => id);
    const all = (test: (card: CardView) => boolean) => slots.filter(isCard).every(test);
    const those = (test: (card: CardView) => boolean) =>
      slots.filter((slot) => !isCard(slot) || test(slot)).map(({ id }) => id);
    const failed = those(({ failure }) => failure !== null);
    const unresolved = those(({ failure, dismissed }) => failure !== null && !dismissed);
    // The cards leave the listing, or are no longer what they were selected for.
    const last = (act: () => Promise<void>) => () => run(act, selection.clear);

    if (isTrash) return [{ name: "Put back", icon: Undo2, key: "", onPress: last(() => untrash(ids)) }];
    const canLabel = savesContent && !all(({ hasContent }) => !hasContent);
    return [
      canLabel && { name: "Tag", icon: Tag, key: "t", onPress: () => setTagging(slots) },
      canLabel && {
        ...(all(isStarred) ? { name: "Unstar", icon: StarOff } : { name: "Star", icon: Star }),
        key: "s",
        onPress: () => run(() => star(ids, !all(isStarred))),
      },
      canLabel && {
        ...(all(isArchived) ? { name: "Unarchive", icon: ArchiveRestore } : { name: "Archive", icon: Archive }),
        key: "a",
        onPress: last(() => archive(ids, !all(isArchived))),
      },
      failed.length > 0 && { name: "Retry", icon: RotateCw, key: "r", onPress: last(() => retry(failed)) },
      unresolved.length > 0 && { name: "Dismiss", icon: BellOff, key: "d", onPress: last(() => dismiss(unresolved)) },
      canLabel && {
        ...{ name: "Delete", icon: Trash2, key: "Delete" },
        onPress: last(() => trash(those(({ hasContent }) => hasContent))),
      },
    ].filter((action) => action !== false);
  }

  const { selected } = selection;
  const press = (key: string) => () => {
    const id = document.activeElement?.closest<HTMLElement>(".grid > li")?.dataset.id;
    const slots = selected.length > 0 ? selected : cards.filter((slot) => slot.id === id);
    if (slots.length > 0)
      actionsOn(slots)
        .find((action) => action.key === key)
        ?.onPress();
  };
  useShortcuts({
    ...Object.fromEntries(["t", "s", "a", "r", "d", "Delete"].map((key) => [key, press(key)])),
    // A Mac's delete key.
    Backspace: press("Delete"),
    "Ctrl a": cards.length > 0 ? () => run(selection.selectAll) : undefined,
    Escape: selected.length > 0 ? selection.clear : undefined,
  });

  return (
    <>
      <p className="unseen" aria-live="polite">
        {selected.length > 0 && `Selected: ${number(selected.length)}`}
      </p>
      {selected.length > 0 && (
        <section className="selection-bar" aria-label="Selection">
          <div className="row">
            <Button icon={X} look="quiet icon" label="Clear the selection" onPress={selection.clear} />
            <strong>{number(selected.length)} selected</strong>
            <Button look="quiet" isBusy={change.isPending} onPress={() => run(selection.selectAll)}>
              Select all
            </Button>
          </div>
          <div className="row">
            {actionsOn(selected).map(({ name, icon, key, onPress }) => (
              <Button key={key} icon={icon} look="quiet" isBusy={change.isPending} onPress={onPress}>
                <span>{name}</span>
              </Button>
            ))}
          </div>
        </section>
      )}
      {tagging && <TagItemsDialog slots={tagging} onClose={() => setTagging(undefined)} />}
    </>
  );
}
