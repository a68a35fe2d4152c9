// What can be done about a failure besides Retry, on a card and on an item's page.
import { FileCode, FileUp, History, KeyRound, Link2, type LucideIcon, X } from "lucide-react";
import { type DragEvent, useState } from "react";
import { createPortal } from "react-dom";
import type { CardView } from "../../contract/items.js";
import { send } from "../api/client.js";
import { itemApi, sendFile, useClaim, useItemChange } from "../api/item-changes.js";
import { Button, FileButton } from "../parts/button.js";
import { FormDialog } from "../parts/dialog.js";
import { useMayChange } from "../parts/rights.js";
import { outwardLink } from "../words/naming.js";
import type { Remedy } from "../words/reasons.js";

type Props = { card: CardView };

/** `brief` fits a card's footer. */
const REMEDIES: Record<Remedy, { icon: LucideIcon; name: string; brief: string }> = {
  link: { icon: Link2, name: "Correct the link…", brief: "Correct…" },
  page: { icon: FileCode, name: "Hand over the page…", brief: "Hand over…" },
  file: { icon: FileUp, name: "Replace it…", brief: "Replace…" },
  password: { icon: KeyRound, name: "Unlock it…", brief: "Unlock…" },
};

const useReplacement = ({ id }: CardView) => useItemChange(id, (file: File) => sendFile(id, "file", file));

export function RemedyButton({
  card,
  remedy,
  look,
  isBrief,
}: Props & { remedy: Remedy; look: string; isBrief?: boolean }) {
  const [isOpen, setOpen] = useState(false);
  const replace = useReplacement(card);
  const { icon, name, brief } = REMEDIES[remedy];
  const button = { look, icon: isBrief ? undefined : icon, children: isBrief ? brief : name };
  if (remedy === "page" || remedy === "file") {
    const accept = remedy === "page" ? ".html,.htm,.xhtml,.pdf" : undefined;
    return (
      <FileButton {...button} accept={accept} isBusy={replace.isPending} onChoose={([file]) => replace.mutate(file)} />
    );
  }
  const Dialog = remedy === "link" ? LinkDialog : PasswordDialog;
  return (
    <>
      <Button {...button} onPress={() => setOpen(true)} />
      {/* Outside the card, whose styles it would inherit. */}
      {isOpen && createPortal(<Dialog card={card} onClose={() => setOpen(false)} />, document.body)}
    </>
  );
}

type DialogProps = Props & { onClose: () => void };

/** The props of a dialog whose fields are the body of a Retry. */
function useCorrection({ card: { id }, onClose }: DialogProps) {
  const state = useItemChange(id, (body: object) => send("POST", `${itemApi(id)}/retry`, body), {
    showsOwnError: true,
  });
  const onSubmit = (fields: FormData) => state.mutate(Object.fromEntries(fields), { onSuccess: onClose });
  return { state, onSubmit, onClose };
}

function LinkDialog(props: DialogProps) {
  return (
    <FormDialog title="Correct the link" action="Fetch it" {...useCorrection(props)}>
      <label className="field">
        Link
        <input
          name="url"
          required
          inputMode="url"
          autoCapitalize="none"
          spellCheck={false}
          defaultValue={outwardLink(props.card.url)}
        />
      </label>
      <p className="faint">
        Your own title, tags and note stay. If the page is gone, the link of an archived copy will do.
      </p>
      <div className="row">
        <WaybackLink card={props.card} />
      </div>
    </FormDialog>
  );
}

function PasswordDialog(props: DialogProps) {
  return (
    <FormDialog title="Unlock the PDF" action="Unlock" {...useCorrection(props)}>
      <label className="field">
        Password
        <input name="password" type="password" required autoComplete="off" />
      </label>
      <p className="faint">
        The password is not stored, and the file stays locked. Its text and cover are kept like any other's.
      </p>
    </FormDialog>
  );
}

/** To the copy that is nearest to the day on which the link was saved. Only the user's browser goes there. */
export function WaybackLink({ card: { url, createdAt } }: Props) {
  const day = createdAt.slice(0, 10).replaceAll("-", "");
  return (
    <a
      className="button"
      href={`https://web.archive.org/web/${day}/${outwardLink(url)}`}
      target="_blank"
      rel="noreferrer"
    >
      <History />
      Wayback Machine
    </a>
  );
}

export function DismissButton({ id, look, isIconOnly }: { id: string; look: string; isIconOnly?: boolean }) {
  const dismiss = useClaim(id, "dismiss");
  return (
    <Button
      icon={isIconOnly ? X : undefined}
      look={look}
      label="Dismiss"
      isBusy={dismiss.isPending}
      onPress={dismiss.mutate}
    >
      {!isIconOnly && "Dismiss"}
    </Button>
  );
}

/** The props by which a failed link takes one HTML file as its page. Any other drop is saved, as it is anywhere. */
export function usePageDrop(card: CardView) {
  const [isOver, setOver] = useState(false);
  const replace = useReplacement(card);
  if (!useMayChange() || !card.failure || !card.url || card.trashedUntil) return {};

  const takes = (event: DragEvent) => {
    const files = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
    const isPage = files.length === 1 && /html/.test(files[0]?.type ?? "");
    if (isPage) event.preventDefault();
    return isPage;
  };
  return {
    "data-drop": isOver ? "over" : "ready",
    onDragOver: (event: DragEvent) => setOver(takes(event)),
    onDragLeave: () => setOver(false),
    onDrop: (event: DragEvent) => {
      setOver(false);
      const [file] = event.dataTransfer.files;
      if (file && takes(event)) replace.mutate(file);
    },
  };
}
