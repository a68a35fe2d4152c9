import { useState } from "react";
import type { ItemView } from "../../contract/items.js";
import { send } from "../api/client.js";
import { itemApi, useItemChange } from "../api/item-changes.js";
import { FormDialog } from "../parts/dialog.js";
import { TagsField } from "../tags/tags-field.js";
import { plainTags } from "../words/tags.js";

export function EditDialog({ item, onClose }: { item: ItemView; onClose: () => void }) {
  const [before] = useState({
    title: item.title ?? "",
    tags: plainTags(item),
    note: item.note ?? "",
    date: item.date ?? "",
  });
  const edit = useItemChange(item.id, (labels: object) => send("PATCH", itemApi(item.id), labels), {
    showsOwnError: true,
  });

  const save = (fields: FormData) => {
    // Whatever is sent becomes the user's own, and no task may improve it. So only what was changed is sent.
    const changed = (name: "title" | "note" | "date") =>
      fields.get(name) === before[name] ? undefined : String(fields.get(name));
    const tags = fields.getAll("tags").map(String);
    const labels = {
      title: changed("title"),
      note: changed("note"),
      date: changed("date"),
      addTags: tags.filter((tag) => !before.tags.includes(tag)),
      removeTags: before.tags.filter((tag) => !tags.includes(tag)),
    };
    edit.mutate(labels, { onSuccess: onClose });
  };

  return (
    <FormDialog title="Edit" action="Save" state={edit} onSubmit={save} onClose={onClose}>
      <label className="field">
        Title
        <input name="title" dir="auto" defaultValue={before.title} placeholder="The title that Intake finds" />
      </label>
      <label className="field">
        Date
        <input name="date" type="date" min="1000-01-01" max="9999-12-31" defaultValue={before.date} />
      </label>
      <TagsField label="Tags" initial={before.tags} />
      <label className="field">
        Note
        <textarea name="note" dir="auto" rows={3} defaultValue={before.note} />
      </label>
    </FormDialog>
  );
}
