import "./imports.css";
import { useMutation } from "@tanstack/react-query";
import { Upload } from "lucide-react";
import type { ImportSummary } from "../../contract/imports.js";
import { get } from "../api/client.js";
import { useLive } from "../api/live.js";
import { chosenOwner } from "../api/owner.js";
import { FileButton } from "../parts/button.js";
import { useFirst } from "../parts/disclosure.js";
import { IfMayChange } from "../parts/rights.js";
import { Pending, useTitle } from "../parts/states.js";
import { SaveFromAnywhere } from "../saving/bookmarklet.js";
import { importFile } from "../saving/save.js";
import { ExportPanel } from "./export-panel.js";
import { ImportRow } from "./import-row.js";

export function ImportsPage() {
  useTitle("Import and export");
  const query = useLive(["imports"], (signal) => get<{ imports: ImportSummary[] }>("/api/imports", signal));
  const start = useMutation({ mutationFn: (file: File) => importFile(file) });
  const [imports, more] = useFirst(query.data?.imports ?? [], 10);

  return (
    <div className="page">
      <h1>Import and export</h1>
      <div className="transfer">
        <IfMayChange>
          <section className="panel padded stack">
            <h2>Import{chosenOwner !== null && ` for ${chosenOwner}`}</h2>
            <div className="drop-zone">
              <FileButton
                icon={Upload}
                look="primary"
                isBusy={start.isPending}
                onChoose={([file]) => start.mutate(file)}
              >
                Choose a file
              </FileButton>
              <p className="faint">
                Or drop it here: a browser's bookmarks, a CSV or a list of links, or an export from Karakeep,
                Linkwarden, Pinboard, wallabag, Omnivore, Pocket, Instapaper, Raindrop or Intake, zipped or not.
              </p>
            </div>
          </section>
        </IfMayChange>
        <ExportPanel />
      </div>
      {!query.data && <Pending query={query} />}
      {imports.length > 0 && (
        <section className="section">
          <h2>Your imports</h2>
          <ul className="panel divided">
            {imports.map((summary) => (
              <ImportRow key={summary.id} summary={summary} />
            ))}
          </ul>
          {more}
        </section>
      )}
      <IfMayChange>
        <SaveFromAnywhere />
      </IfMayChange>
    </div>
  );
}
