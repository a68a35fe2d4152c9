import { useMutation } from "@tanstack/react-query";
import { BookmarkPlus, CircleCheck } from "lucide-react";
import { Link } from "wouter";
import { itemPath, useParams } from "../address.js";
import { Button } from "../parts/button.js";
import { Problem } from "../parts/dialog.js";
import { Empty, useTitle } from "../parts/states.js";
import { titleOf } from "../words/naming.js";
import { splitTags } from "../words/tags.js";
import { linksIn } from "./links-in.js";
import { saveLink } from "./save.js";

/** `/add?url=` only fills the form in. If it saved by itself, any site could save things by linking here. */
export function AddPage() {
  useTitle("Save a link");
  const { url, text, title, tags } = useParams();
  const save = useMutation({ mutationFn: saveLink, meta: { showsOwnError: true } });
  // A phone's share sheet often gives a sentence with the link in it.
  const link = url?.startsWith("http") ? url : (linksIn(url || text || "")[0] ?? url);

  if (save.data) {
    const { item, isNew } = save.data;
    return (
      <Empty icon={CircleCheck} title={isNew ? "Saved" : "Already saved"} level={1}>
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
        save.mutate({ url: typed("url"), title: typed("title") || undefined, tags: splitTags(typed("tags")) });
      }}
    >
      <h1>Save a link</h1>
      <label className="field">
        Link
        <input name="url" defaultValue={link ?? ""} required inputMode="url" autoCapitalize="none" spellCheck={false} />
      </label>
      <label className="field">
        Title
        <input name="title" defaultValue={title ?? ""} placeholder="The page's own" />
      </label>
      <label className="field">
        Tags
        <input name="tags" defaultValue={tags ?? ""} placeholder="Separated by commas" autoCapitalize="none" />
      </label>
      <Problem error={save.error} />
      <Button icon={BookmarkPlus} look="primary large" isBusy={save.isPending}>
        Save
      </Button>
    </form>
  );
}
