import "./settings.css";
import { Pause, TriangleAlert } from "lucide-react";
import { Link } from "wouter";
import type { Overview } from "../../contract/types.js";
import { useParams, withParams } from "../address.js";
import { get } from "../api/client.js";
import { useLive } from "../api/live.js";
import { Pending, useTitle } from "../parts/states.js";
import { ScopeForm } from "./scope-form.js";
import { ServerFacts } from "./server-facts.js";
import { Tokens } from "./tokens.js";
import { scopeName, useEdits } from "./use-edits.js";

export function SettingsPage() {
  useTitle("Settings");
  const query = useLive(["settings"], (signal) => get<Overview>("/api/settings", signal), { everyMs: 3000 });
  const wanted = useParams().scope;
  const overview = query.data;
  const edits = useEdits(overview);
  const chosen = overview?.scopes.find(({ scope }) => scope === wanted) ?? overview?.scopes[0];

  return (
    <div className="page">
      <div className="section">
        <h1>Settings</h1>
        <p className="faint">
          A task's own value overrides the one for all tasks, which overrides the code. A change applies to steps
          dispatched from then on.
        </p>
      </div>
      {overview && chosen ? (
        <>
          {[...new Set(overview.scopes.flatMap(({ warnings }) => warnings))].map((warning) => (
            <div key={warning} className="notice" data-tone="wary">
              <TriangleAlert />
              <p>{warning}</p>
            </div>
          ))}
          <div className="settings">
            <nav aria-label="Scopes">
              {overview.scopes.map(({ scope, record, warnings }) => (
                <Link
                  key={scope}
                  href={withParams("/settings", { scope })}
                  className="nav-link"
                  aria-current={scope === chosen.scope || undefined}
                >
                  <span className="clipped">{scopeName(scope)}</span>
                  {warnings.length > 0 && <TriangleAlert role="img" aria-label="has a warning" />}
                  {record.paused && <Pause role="img" aria-label="paused" />}
                  {edits.scopes.includes(scope) ? (
                    <span className="pill" data-tone="wary">
                      unsaved
                    </span>
                  ) : (
                    Object.keys(record).length > 0 && (
                      <span className="pill" data-tone="busy">
                        {Object.keys(record).length} set
                      </span>
                    )
                  )}
                </Link>
              ))}
            </nav>
            <div className="stack">
              <ScopeForm key={chosen.scope} {...chosen} known={overview} edits={edits} />
              <Tokens />
              <ServerFacts />
            </div>
          </div>
        </>
      ) : (
        <Pending query={query} />
      )}
    </div>
  );
}
