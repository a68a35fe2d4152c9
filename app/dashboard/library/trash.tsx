import { useMutation } from "@tanstack/react-query";
import { Trash2, Undo2 } from "lucide-react";
import { useState } from "react";
import { cache } from "../api/cache.js";
import { send } from "../api/client.js";
import { itemApi } from "../api/item-changes.js";
import { Button } from "../parts/button.js";
import { FormDialog } from "../parts/dialog.js";
import { notify } from "../parts/toasts.js";
import { counted } from "../words/numbers.js";

/** No hook, because the toast that offers it outlives the item's page. */
export async function putBack(id: string): Promise<void> {
  await send("POST", `${itemApi(id)}/untrash`).then(
    () => notify({ text: "The item is back in the library." }),
    (error: Error) => notify({ tone: "bad", text: error.message }),
  );
  await cache.invalidateQueries();
}

export function PutBackButton({ id, look }: { id: string; look?: string }) {
  return (
    <Button icon={Undo2} look={look} onPress={() => putBack(id)}>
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
      <Button look="small" onPress={() => setAsking(true)}>
        Empty the trash…
      </Button>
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
