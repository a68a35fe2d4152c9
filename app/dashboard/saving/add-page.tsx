import { useMutation } from "@tanstack/react-query";
import { BookmarkPlus, CircleCheck } from "lucide-react";
import { Link } from "wouter";
import { useLocationProperty } from "wouter/use-browser-location";
import { itemPath } from "../address.js";
import { Button } from "../parts/button.js";
import { Problem } from "../parts/dialog.js";
import { Empty, useTitle } from "../parts/states.js";
import { titleOf } from "../words/naming.js";
import { splitTags } from "../words/tags.js";
import { describeSave, saveLink } from "./save.js";
import { readSharedLink, type SharedLink, splitLink } from "./shared-link.js";

/** `/add?url=` only fills the form in. If it saved by itself, any site could save things by linking here. */
export function AddPage() {
  useTitle("Save a link");
  // Two links that differ only in their fragment do not load the page anew, and each needs a form of its own.
  const address = useLocationProperty(() => location.href);
  return <LinkForm key={address} {...readSharedLink(location.search, location.hash)} />;
}

function LinkForm({ url, title, tags, note }: SharedLink) {
  const save = useMutation({ mutationFn: saveLink, meta: { showsOwnError: true } });

  if (save.data) {
    const { item } = save.data;
    return (
      <Empty icon={CircleCheck} title={describeSave(save.data)} level={1}>
        <p>{titleOf(item)}</p>
        <div className="row">
          <Link href={itemPath(item.id)} className="button primary">
            Open it
          </Link>
          <Link href="/" className="button">
            Go to the library
          </Link>
        </div>
      </Empty>
    );
  }

  return (
    <form
      className="add-page stack"
      onSubmit={(event) => {
        event.preventDefault();
        const fields = new FormData(event.currentTarget);
        const typed = (name: string) => String(fields.get(name));
        // A link that stands alone is saved as the form shows it.
        const link = /\s/.test(typed("url").trim()) ? splitLink(typed("url")) : { url: typed("url"), words: "" };
        save.mutate({
          url: link.url,
          title: typed("title") || undefined,
          tags: splitTags(typed("tags")),
          note: `${typed("note")}\n${link.words}`.trim() || undefined,
        });
      }}
    >
      <h1>Save a link</h1>
      <label className="field">
        Link
        <input name="url" defaultValue={url} required inputMode="url" autoCapitalize="none" spellCheck={false} />
      </label>
      <label className="field">
        Title
        <input name="title" defaultValue={title} placeholder="The page's own" />
      </label>
      <label className="field">
        Tags
        <input name="tags" defaultValue={tags} placeholder="Separated by commas" autoCapitalize="none" />
      </label>
      <label className="field">
        Note
        <textarea name="note" rows={2} defaultValue={note} />
      </label>
      <Problem error={save.error} />
      <Button icon={BookmarkPlus} look="primary large" isBusy={save.isPending}>
        Save
      </Button>
    </form>
  );
}
