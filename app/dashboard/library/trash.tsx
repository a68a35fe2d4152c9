import { useMutation } from "@tanstack/react-query";
import { Trash2, Undo2 } from "lucide-react";
import { useState } from "react";
import { send } from "../api/client.js";
import { Button } from "../parts/button.js";
import { FormDialog } from "../parts/dialog.js";
import { IfMayChange } from "../parts/rights.js";
import { notify } from "../parts/toasts.js";
import { counted } from "../words/numbers.js";
import { untrash } from "./organise.js";

export function PutBackButton({ id, look }: { id: string; look?: string }) {
  const putBack = useMutation({ mutationFn: () => untrash([id]) });
  return (
    <Button icon={Undo2} look={look} isBusy={putBack.isPending} onPress={putBack.mutate}>
      Put back
    </Button>
  );
}

/** Stands above the cards while the trash is shown. */
export function TrashNotice() {
  const [isAsking, setAsking] = useState(false);
  const empty = useMutation({
    meta: { showsOwnError: true },
    mutationFn: () => send<{ deleted: number }>("DELETE", "/api/trash"),
    onSuccess: ({ body }) => {
      setAsking(false);
      notify({ text: `Deleted ${counted(body.deleted, "item")}.` });
    },
  });
  return (
    <div className="notice trash-notice" data-tone="wary">
      <div className="state">
        <Trash2 />
        <strong>Items stay in the trash for 30 days</strong>
      </div>
      <IfMayChange>
        <Button look="small" onPress={() => setAsking(true)}>
          Empty the trash…
        </Button>
      </IfMayChange>
      {isAsking && (
        <FormDialog
          title="Empty the trash?"
          action="Delete for good"
          isDestructive
          state={empty}
          onSubmit={() => empty.mutate()}
          onClose={() => setAsking(false)}
        >
          <p>
            Every item in it is deleted, whether or not the search shows it, with its files and versions. This cannot be
            undone.
          </p>
        </FormDialog>
      )}
    </div>
  );
}
