import { useMutation } from "@tanstack/react-query";
import { Ban, FileUp, ImageUp, RefreshCw, Shapes, Trash2 } from "lucide-react";
import { useState } from "react";
import type { ItemView } from "../../items/schemas.js";
import { returnToLibrary } from "../address.js";
import { send, upload } from "../api/client.js";
import { itemApi, showChange, useClaim, useItemChange } from "../api/item-changes.js";
import { Button, FileButton } from "../parts/button.js";
import { FormDialog } from "../parts/dialog.js";
import { notify, withProgress } from "../parts/toasts.js";
import { KIND_NAMES } from "../words/naming.js";

type Props = { item: ItemView };

const sendFile = (id: string, what: string, file: File) =>
  withProgress(`Sending ${file.name}`, (onProgress) =>
    upload<ItemView>("PUT", `${itemApi(id)}/${what}`, { file, onProgress }),
  );

export function Actions({ item }: Props) {
  const cancel = useClaim(item.id, "cancel");
  const reprocess = useClaim(item.id, "reprocess");
  const swapCover = useItemChange(item.id, (file: File) => sendFile(item.id, "cover", file));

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
        </>
      )}
      <Delete item={item} />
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
          <p className="faint">The item is processed again as this kind, and keeps it from then on.</p>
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
            The item starts over from <strong>{chosen.name}</strong>. Its present text and original are discarded. Your
            own title, tags and note stay.
          </p>
        </FormDialog>
      )}
    </>
  );
}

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
        Delete…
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
