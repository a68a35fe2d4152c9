import "./library.css";
import { Inbox, Plus, SearchX, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { useParams } from "../address.js";
import { useServer } from "../api/server.js";
import { Button } from "../parts/button.js";
import { Empty, Pending, useTitle } from "../parts/states.js";
import { AddDialog } from "../saving/add-dialog.js";
import { useShortcuts } from "../shell/shortcuts.js";
import { Filters } from "./filters.js";
import { Grid } from "./grid.js";
import { SearchBox } from "./search-box.js";
import { TrashNotice } from "./trash.js";
import { useListing } from "./use-listing.js";

export function LibraryPage() {
  useTitle("Library");
  const { savesContent } = useServer();
  const { q, status, kind, tag, reason, host, trash, failures, import: importId } = useParams();
  const filter = { q, status, kind, tag, reason, host, trash, failures, import: importId };
  // An application's own items have no text to search.
  const { query, ...grid } = useListing(savesContent ? filter : { ...filter, q: undefined, ids: q?.trim() });
  const [isAdding, setAdding] = useState(false);
  const add = savesContent ? () => setAdding(true) : undefined;
  useShortcuts({ n: add });

  return (
    <>
      <div className="library-bar">
        <h1 className="unseen">Library</h1>
        <div className="row">
          <SearchBox q={q ?? ""} hint={savesContent ? "Search titles, text and tags" : "Find an item by its id"} />
          {add && (
            <Button icon={Plus} look="primary" onPress={add}>
              Add
            </Button>
          )}
        </div>
        <Filters filter={filter} />
      </div>
      {trash && grid.cards.length > 0 && <TrashNotice />}
      {!query.data ? (
        <Pending query={query}>
          <div className="card-outlines">
            {[..."12345678"].map((key) => (
              <div key={key} />
            ))}
          </div>
        </Pending>
      ) : grid.cards.length > 0 ? (
        <Grid {...grid} />
      ) : trash && Object.values(filter).filter(Boolean).length === 1 ? (
        <Empty icon={Trash2} title="The trash is empty">
          <p>What you delete stays here for 30 days.</p>
        </Empty>
      ) : Object.values(filter).some(Boolean) ? (
        <Empty icon={SearchX} title="Nothing matches">
          <p>
            {q && savesContent
              ? "An item must have all of the words. Try fewer."
              : "No item fits these filters at the moment."}
          </p>
          <Link href="/" className="button">
            Show everything
          </Link>
        </Empty>
      ) : (
        <Welcome onAdd={add} />
      )}
      {isAdding && <AddDialog onClose={() => setAdding(false)} />}
    </>
  );
}

function Welcome({ onAdd }: { onAdd: (() => void) | undefined }) {
  if (!onAdd) {
    return (
      <Empty icon={Inbox} title="No items yet">
        <p>
          Items appear here as soon as your application calls <code>startItem()</code>.
        </p>
      </Empty>
    );
  }
  return (
    <Empty icon={Inbox} title="Save your first thing">
      <p>Paste a link, or drop an image or a PDF, anywhere on this page. Intake reads it and makes it searchable.</p>
      <div className="row">
        <Button look="primary" onPress={onAdd}>
          Add a link or a file
        </Button>
        <Link href="/imports" className="button">
          Import bookmarks
        </Link>
      </div>
    </Empty>
  );
}
