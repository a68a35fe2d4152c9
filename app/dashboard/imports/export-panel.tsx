import { useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useState } from "react";
import type { ExportFormat, ExportSummary } from "../../contract/imports.js";
import { withParams } from "../address.js";
import { get } from "../api/client.js";
import { chosenOwner, narrowed } from "../api/owner.js";
import { useOwners } from "../api/server.js";
import { counted } from "../words/numbers.js";

const EXPORTS: Record<ExportFormat, { name: string; use: string }> = {
  json: { name: "JSON", use: "For programs" },
  html: { name: "HTML", use: "For browsers and bookmark managers" },
  csv: { name: "CSV", use: "For spreadsheets" },
};

export function ExportPanel() {
  const [keepsPasswords, setKeepsPasswords] = useState(false);
  const owners = useOwners();
  const { passwords = 0, uploads = 0 } =
    useQuery({
      queryKey: ["export"],
      queryFn: ({ signal }) => get<ExportSummary>("/api/export/summary", signal),
    }).data ?? {};

  return (
    <section className="panel padded stack">
      <h2>Export every item{chosenOwner !== null && ` of ${chosenOwner}`}</h2>
      {chosenOwner === null && owners.length > 1 && (
        <p>
          This mixes the items of {owners.length} owners, and an import gives them all to one. To keep them apart,
          choose an owner in the sidebar.
        </p>
      )}
      <ul className="exports">
        {Object.entries(EXPORTS).map(([format, { name, use }]) => (
          <li key={format}>
            <a
              href={narrowed(withParams("/api/export", { format, passwords: keepsPasswords ? "true" : null }))}
              download
              className="button"
            >
              <Download /> {name}
            </a>
            <span className="faint">{use}</span>
          </li>
        ))}
      </ul>
      <p className="faint">
        An export leaves out saved pages and files
        {uploads > 0 && `, so it only names your ${counted(uploads, "upload")}`}.
        {passwords > 0 && !keepsPasswords && ` It also leaves out the password in ${counted(passwords, "link")}.`} A
        backup keeps everything.
      </p>
      {passwords > 0 && (
        <label className="check">
          <input
            type="checkbox"
            checked={keepsPasswords}
            onChange={({ target }) => setKeepsPasswords(target.checked)}
          />
          Keep the passwords in links
        </label>
      )}
    </section>
  );
}
