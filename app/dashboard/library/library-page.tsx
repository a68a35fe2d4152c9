import "./library.css";
import { Archive, Inbox, Plus, SearchX, Star, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { Page } from "../../contract/types.js";
import { type Params, useParams, withParams } from "../address.js";
import { get } from "../api/client.js";
import { useLive } from "../api/live.js";
import { useServer } from "../api/server.js";
import { Button } from "../parts/button.js";
import { IfMayChange, useMaySave } from "../parts/rights.js";
import { Empty, Pending, useTitle } from "../parts/states.js";
import { AddDialog } from "../saving/add-dialog.js";
import { useShortcuts } from "../shell/shortcuts.js";
import { Filters } from "./filters.js";
import { Grid } from "./grid.js";
import { NearMatches, SearchBox } from "./search-box.js";
import { SelectionBar } from "./selection-bar.js";
import { TrashNotice } from "./trash.js";
import { useListing } from "./use-listing.js";
import { useSelection } from "./use-selection.js";

/** The parameters of the address that the listing takes. */
const FILTERS = "q status kind tag date sort starred archived reason host trash failures import".split(" ");

const EMPTY_VIEWS = new Map([
  ["?trash=true", { icon: Trash2, title: "The trash is empty", text: "What you delete stays here for 30 days." }],
  ["?starred=true", { icon: Star, title: "Nothing is starred", text: "Star an item on its card or on its page." }],
  [
    "?archived=true",
    {
      icon: Archive,
      title: "The archive is empty",
      text: "What you archive leaves the library. Search still finds it.",
    },
  ],
]);

/** Browsing leaves the archive out. A search, a tag and the work in progress do not, so their counts hold. */
function withoutArchive(filter: Params): Params {
  const { kind: _kind, sort: _sort, status, ...narrowing } = filter;
  const isBrowsing = (!status || status === "completed") && !Object.values(narrowing).some(Boolean);
  return isBrowsing ? { ...filter, archived: "false" } : filter;
}

function useHasArchived(enabled: boolean): boolean {
  const read = (signal: AbortSignal) => get<Page>("/api/items?archived=true&limit=1", signal);
  return Boolean(useLive(["archive"], read, { everyMs: 15_000, enabled }).data?.items.length);
}

export function LibraryPage() {
  useTitle("Library");
  const { savesContent } = useServer();
  const params = useParams();
  const filter: Params = Object.fromEntries(FILTERS.map((name) => [name, params[name]]));
  const { q, trash } = filter;
  // An application's own items have no text to search.
  const listed = savesContent ? withoutArchive(filter) : { ...filter, q: undefined, ids: q?.trim() };
  const { query, ...grid } = useListing(listed);
  const [firstPage] = query.data ?? [];
  const nearQuery = firstPage?.nearQuery;
  // Near matches are a guess, so "Select all" takes none that has not been shown.
  const selection = useSelection(grid.cards, listed, grid.hasMore && !nearQuery);
  const hasArchived = useHasArchived(savesContent);
  const [isAdding, setAdding] = useState(false);
  const add = useMaySave() ? () => setAdding(true) : undefined;
  useShortcuts({ n: add });
  const emptyView = EMPTY_VIEWS.get(withParams("", { ...filter, sort: null }));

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
        <Filters filter={filter} hasArchived={hasArchived} />
      </div>
      <IfMayChange>
        <SelectionBar selection={selection} cards={grid.cards} isTrash={Boolean(trash)} />
      </IfMayChange>
      {trash && grid.cards.length > 0 && <TrashNotice />}
      {firstPage && <NearMatches page={firstPage} filter={filter} />}
      {!query.data ? (
        <Pending query={query}>
          <div className="card-outlines">
            {[..."12345678"].map((key) => (
              <div key={key} className="card-outline" />
            ))}
          </div>
        </Pending>
      ) : grid.cards.length > 0 ? (
        <Grid {...grid} q={nearQuery ?? listed.q} selection={selection} />
      ) : emptyView ? (
        <Empty icon={emptyView.icon} title={emptyView.title}>
          <p>{emptyView.text}</p>
        </Empty>
      ) : Object.values(filter).some(Boolean) ? (
        <Empty icon={SearchX} title="Nothing matches">
          <p>
            {q && savesContent ? "Try other words, or fewer filters." : "No item fits these filters at the moment."}
          </p>
          <Link href="/" className="button">
            Show everything
          </Link>
        </Empty>
      ) : hasArchived ? (
        <Empty icon={Archive} title="Everything is archived">
          <Link href="/?archived=true" className="button">
            Open the archive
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
  const { savesContent } = useServer();
  if (!onAdd) {
    return (
      <Empty icon={Inbox} title="No items yet">
        {!savesContent && (
          <p>
            Items appear here as soon as your application calls <code>startItem()</code>.
          </p>
        )}
      </Empty>
    );
  }
  return (
    <Empty icon={Inbox} title="Save your first thing">
      <p>
        Paste a link, or drop a document or an image, anywhere on this page. Intake reads it and makes it searchable.
      </p>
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
