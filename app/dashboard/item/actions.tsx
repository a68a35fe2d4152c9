import { useMutation } from "@tanstack/react-query";
import { Ban, FileUp, ImageOff, ImageUp, RefreshCw, ScanText, Shapes, Trash2 } from "lucide-react";
import { useState } from "react";
import type { ItemView } from "../../contract/items.js";
import { returnToLibrary } from "../address.js";
import { send } from "../api/client.js";
import { itemApi, sendFile, showChange, useClaim, useItemChange } from "../api/item-changes.js";
import { trash } from "../library/organise.js";
import { Button, FileButton } from "../parts/button.js";
import { FormDialog } from "../parts/dialog.js";
import { useMayChange } from "../parts/rights.js";
import { notify } from "../parts/toasts.js";
import { KIND_NAMES } from "../words/naming.js";
import { adviseOn } from "../words/reasons.js";
import { RemedyButton } from "./remedies.js";

type Props = { item: ItemView };

export function Actions({ item }: Props) {
  const cancel = useClaim(item.id, "cancel");
  const reprocess = useClaim(item.id, "reprocess");
  const swapCover = useItemChange(item.id, (file: File) => sendFile(item.id, "cover", file));
  const undoSwap = useItemChange(item.id, () => send("DELETE", `${itemApi(item.id)}/cover`));
  const readAgain = useItemChange(item.id, () => send("POST", `${itemApi(item.id)}/read-again`));
  if (!useMayChange()) return null;

  return (
    <section className="panel actions" aria-label="Actions">
      {item.status === "processing" && (
        <Button icon={Ban} look="quiet" isBusy={cancel.isPending} onPress={cancel.mutate}>
          Cancel processing
        </Button>
      )}
      {item.status === "completed" && (
        <Button
          icon={RefreshCw}
          look="quiet"
          isBusy={reprocess.isPending || !!item.activity}
          onPress={reprocess.mutate}
        >
          Reprocess
        </Button>
      )}
      {item.status === "completed" && item.originalUrl && (
        <Button icon={ScanText} look="quiet" isBusy={readAgain.isPending || !!item.activity} onPress={readAgain.mutate}>
          Read again
        </Button>
      )}
      {item.failure && item.url && adviseOn(item.failure, item).remedy !== "link" && (
        <RemedyButton card={item} remedy="link" look="quiet" />
      )}
      {item.hasContent && (
        <>
          <Reassign item={item} />
          <ReplaceFile item={item} />
          <FileButton
            icon={ImageUp}
            look="quiet"
            accept="image/*,.heic"
            isBusy={swapCover.isPending}
            onChoose={([file]) => swapCover.mutate(file)}
          >
            Swap the cover…
          </FileButton>
          {item.coverUrl !== item.foundCoverUrl && (
            <Button icon={ImageOff} look="quiet" isBusy={undoSwap.isPending} onPress={undoSwap.mutate}>
              Remove your cover
            </Button>
          )}
        </>
      )}
      {item.hasContent && !item.trashedUntil ? <Trash item={item} /> : <Delete item={item} />}
    </section>
  );
}

function Reassign({ item }: Props) {
  const [isOpen, setOpen] = useState(false);
  const close = () => setOpen(false);
  const reassign = useItemChange(item.id, (kind: unknown) => send("POST", `${itemApi(item.id)}/reassign`, { kind }), {
    showsOwnError: true,
  });
  return (
    <>
      <Button icon={Shapes} look="quiet" onPress={() => setOpen(true)}>
        Reassign its kind…
      </Button>
      {isOpen && (
        <FormDialog
          title="Reassign its kind"
          action="Reassign"
          state={reassign}
          onSubmit={(fields) => reassign.mutate(fields.get("kind"), { onSuccess: close })}
          onClose={close}
        >
          <p className="faint">
            The item keeps this kind from now on. Its stored page is read again as that, with no network.
          </p>
          <label className="field">
            Kind
            <select name="kind" defaultValue={item.kind ?? undefined}>
              {Object.entries(KIND_NAMES).map(([kind, name]) => (
                <option key={kind} value={kind}>
                  {name}
                </option>
              ))}
            </select>
          </label>
        </FormDialog>
      )}
    </>
  );
}

function ReplaceFile({ item }: Props) {
  const [chosen, setChosen] = useState<File>();
  const close = () => setChosen(undefined);
  const replace = useItemChange(item.id, (file: File) => sendFile(item.id, "file", file));
  return (
    <>
      <FileButton icon={FileUp} look="quiet" isBusy={replace.isPending} onChoose={([file]) => setChosen(file)}>
        Replace the file…
      </FileButton>
      {chosen && (
        <FormDialog
          title="Replace the file?"
          action="Replace"
          onClose={close}
          onSubmit={() => {
            replace.mutate(chosen);
            close();
          }}
        >
          <p>
            <strong>{chosen.name}</strong> takes the place of the original once it has been read.
            {item.status === "completed" && " The present one stays under Versions."} Your own title, tags and note
            stay.
          </p>
        </FormDialog>
      )}
    </>
  );
}

function Trash({ item: { id } }: Props) {
  const remove = useMutation({
    mutationFn: () => trash([id]),
    onSuccess: async () => {
      await showChange(id, null);
      returnToLibrary();
    },
  });
  return (
    <Button icon={Trash2} look="quiet harmful" isBusy={remove.isPending} onPress={remove.mutate}>
      Delete
    </Button>
  );
}

/** For an item in the trash, and for an application's own, whose work must stop when it is deleted. */
function Delete({ item }: Props) {
  const [isOpen, setOpen] = useState(false);
  const remove = useMutation({
    meta: { showsOwnError: true },
    mutationFn: () => send("DELETE", itemApi(item.id)),
    onSuccess: async () => {
      await showChange(item.id, null);
      returnToLibrary();
      notify({ text: "The item was deleted." });
    },
  });
  return (
    <>
      <Button icon={Trash2} look="quiet harmful" onPress={() => setOpen(true)}>
        {item.trashedUntil ? "Delete for good…" : "Delete…"}
      </Button>
      {isOpen && (
        <FormDialog
          title="Delete this item?"
          action="Delete"
          isDestructive
          state={remove}
          onSubmit={() => remove.mutate()}
          onClose={() => setOpen(false)}
        >
          <p>Its history and everything that Intake holds of it go too. This cannot be undone.</p>
        </FormDialog>
      )}
    </>
  );
}
