import { useEffect, useEffectEvent } from "react";
import { Dialog } from "../parts/dialog.js";
import { useMaySave } from "../parts/rights.js";

/** Keys and pastes that go to a field or a dialog are not the page's. */
export const isForField = ({ target }: Event) =>
  target instanceof Element && target.closest("input:not([type=checkbox]), textarea, select, dialog") !== null;

/** These only move the view. Any other key acts once however long it is held, or Delete would take card after card. */
const REPEATING = /^(Arrow\w+|[jk+=-])$/;

export function useShortcuts(actions: Record<string, (() => void) | undefined>): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const action = actions[event.ctrlKey || event.metaKey ? `Ctrl ${event.key}` : event.key];
    if (!action || event.altKey || isForField(event)) return;
    event.preventDefault();
    if (!event.repeat || REPEATING.test(event.key)) action();
  });
  useEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

const BROWSING = [
  { key: "/", name: "Search the library" },
  { key: "↓", name: "From the search to the cards" },
  { key: "← ↑ ↓ →", name: "Move between cards" },
  { key: "Enter", name: "Open the card" },
];

const SAVING = [
  { key: "n", name: "Add links or files to the library" },
  { key: "Ctrl V", name: "Save what you copied, on any page" },
  { key: "e", name: "Edit the open item" },
  { key: "j k", name: "Next and previous match in it" },
  { key: "← → + -", name: "Turn and zoom a PDF's pages" },
  { key: "x", name: "Select the card; with Shift, a range" },
  { key: "Ctrl A", name: "Select all; Esc selects none" },
  { key: "s a t", name: "Star, archive, tag" },
  { key: "r d", name: "Retry, dismiss" },
  { key: "Delete", name: "Move to the trash" },
  { key: "z", name: "Undo" },
];

export function ShortcutsDialog({ pages, onClose }: { pages: typeof BROWSING; onClose: () => void }) {
  const shortcuts = [...BROWSING, ...(useMaySave() ? SAVING : []), ...pages];
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl className="shortcuts">
        {shortcuts.map(({ key, name }) => (
          <div key={key}>
            <dt>{name}</dt>
            <dd>
              {key.split(" ").map((part) => (
                <kbd key={part}>{part}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
