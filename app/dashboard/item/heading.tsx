import { ArrowLeft, Download, ExternalLink, Pencil } from "lucide-react";
import { useState } from "react";
import type { ItemView } from "../../contract/items.js";
import { returnToLibrary } from "../address.js";
import { Marks } from "../library/marks.js";
import { Button } from "../parts/button.js";
import { KindIcon } from "../parts/item-parts.js";
import { useMayChange } from "../parts/rights.js";
import { useShortcuts } from "../shell/shortcuts.js";
import { outwardLink, shortLink, sourceOf, titleOf } from "../words/naming.js";
import { inWords } from "../words/reasons.js";
import { isArchived } from "../words/tags.js";
import { EditDialog } from "./edit-dialog.js";

const TONES = { processing: "busy", completed: "good", failed: "bad" };

export function Heading({ item }: { item: ItemView }) {
  const [isEditing, setEditing] = useState(false);
  const edit = useMayChange() && item.hasContent ? () => setEditing(true) : undefined;
  useShortcuts({ e: edit });
  const link = outwardLink(item.url);

  return (
    <header className="item-heading">
      <div className="row">
        <Button icon={ArrowLeft} look="quiet back" onPress={returnToLibrary}>
          Library
        </Button>
        <Marks card={item} isOnPage />
        {edit && (
          <Button icon={Pencil} label="Edit" onPress={edit}>
            <span className="if-wide">Edit</span>
          </Button>
        )}
        {item.originalUrl && (
          <a href={item.originalUrl} className="button" aria-label="Download the original">
            <Download /> <span className="if-wide">Download</span>
          </a>
        )}
        {link && (
          <a href={link} target="_blank" rel="noreferrer" className="button" aria-label="Open the link">
            <ExternalLink /> <span className="if-wide">Open the link</span>
          </a>
        )}
      </div>
      <h1 dir="auto">{titleOf(item)}</h1>
      <p className="source">
        <span className="pill" data-tone={TONES[item.status]} role="status">
          {inWords(item.status)}
        </span>
        {isArchived(item) && (
          <span className="pill" data-tone="plain">
            Archived
          </span>
        )}
        <KindIcon card={item} />
        <span className="clipped">{shortLink(item.url) ?? item.fileName ?? sourceOf(item)}</span>
      </p>
      {isEditing && <EditDialog item={item} onClose={() => setEditing(false)} />}
    </header>
  );
}
