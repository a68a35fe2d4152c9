// The star and the archive, on a card and on an item's page.
import { useMutation } from "@tanstack/react-query";
import { Archive, ArchiveRestore, Star } from "lucide-react";
import type { CardView } from "../../contract/items.js";
import { Button } from "../parts/button.js";
import { useMayChange } from "../parts/rights.js";
import { useShortcuts } from "../shell/shortcuts.js";
import { isArchived, isStarred } from "../words/tags.js";
import { archive, star } from "./organise.js";

type Props = { card: CardView; isOnPage?: boolean };

export function Marks({ card, isOnPage }: Props) {
  const change = useMutation({ mutationFn: (act: () => Promise<void>) => act() });
  const [starred, archived] = [isStarred(card), isArchived(card)];
  const canMark = useMayChange() && card.hasContent && !card.trashedUntil;
  const toggleStar = () => change.mutate(() => star([card.id], !starred));
  const toggleArchive = () => change.mutate(() => archive([card.id], !archived));
  useShortcuts(isOnPage && canMark ? { s: toggleStar, a: toggleArchive } : {});
  if (!canMark) return null;

  // Two more stops a card would make tabbing slow. The library's keys do the same.
  const [look, tabIndex] = isOnPage ? ["icon", undefined] : ["small icon mark", -1];
  const shared = { tabIndex, isBusy: change.isPending };
  return (
    <>
      <Button
        {...shared}
        icon={archived ? ArchiveRestore : Archive}
        look={archived ? `${look} archived` : look}
        label={archived ? "Unarchive" : "Archive"}
        onPress={toggleArchive}
      />
      <Button {...shared} icon={Star} look={`${look} star`} label="Star" isPressed={starred} onPress={toggleStar} />
    </>
  );
}
