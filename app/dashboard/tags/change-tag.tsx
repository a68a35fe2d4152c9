import { useMutation } from "@tanstack/react-query";
import { useId, useState } from "react";
import { isAmong } from "../../contract/rules.js";
import type { ListedTag } from "../../contract/types.js";
import { changeParams, useParams } from "../address.js";
import { send } from "../api/client.js";
import { FormDialog } from "../parts/dialog.js";
import { notify } from "../parts/toasts.js";
import { counted } from "../words/numbers.js";
import { useMatchingTags } from "./use-tags.js";

type Props = { tag: ListedTag; onClose: () => void };

/** Renames the tag, or with no new name removes it. A library that is filtered by it follows. */
function useTagChange({ tag: { tag }, onClose }: Props) {
  const filteredBy = useParams().tag;
  return useMutation({
    meta: { showsOwnError: true },
    mutationFn: (to: string | undefined) =>
      send<{ items: number }>("POST", `/api/tags/${to === undefined ? "remove" : "rename"}`, { tags: [tag], to }),
    onSuccess: ({ body }, to) => {
      const items = counted(body.items, "item");
      notify({ text: to ? `“${tag}” is now “${to}” on ${items}.` : `Took “${tag}” off ${items}.` });
      if (filteredBy && isAmong([tag])(filteredBy)) changeParams({ tag: to }, { replace: true });
      onClose();
    },
  });
}

export function RenameTagDialog(props: Props) {
  const { tag } = props.tag;
  const rename = useTagChange(props);
  const [typed, setTyped] = useState(tag);
  const listId = useId();
  const { query } = useMatchingTags(typed.trim(), 20);
  const others = query.data?.tags.filter((other) => !isAmong([tag])(other.tag)) ?? [];
  const target = others.find((other) => isAmong([typed.trim()])(other.tag));
  return (
    <FormDialog
      title={`Rename “${tag}”`}
      action={target ? "Merge" : "Rename"}
      state={rename}
      onSubmit={() => rename.mutate(target?.own ? target.tag : typed.trim())}
      onClose={props.onClose}
    >
      <label className="field">
        New name
        <input
          dir="auto"
          list={listId}
          required
          autoCapitalize="none"
          autoComplete="off"
          value={typed}
          onFocus={({ target }) => target.select()}
          onChange={({ target }) => setTyped(target.value)}
        />
        <datalist id={listId}>
          {others.map((other) => (
            <option key={other.tag} value={other.tag} />
          ))}
        </datalist>
      </label>
      <p className="faint" aria-live="polite">
        {target
          ? `“${target.tag}” is already on ${counted(target.items, "item")}. The two become one tag, for good.`
          : "To merge it with another tag, give it that tag’s name."}
      </p>
    </FormDialog>
  );
}

export function RemoveTagDialog(props: Props) {
  const remove = useTagChange(props);
  return (
    <FormDialog
      title={`Remove “${props.tag.tag}”?`}
      action="Remove"
      isDestructive
      state={remove}
      onSubmit={() => remove.mutate(undefined)}
      onClose={props.onClose}
    >
      <p>The tag is taken off {counted(props.tag.items, "item")}, and nothing else changes. This cannot be undone.</p>
    </FormDialog>
  );
}
