import { useLastStats, useServer } from "../api/server.js";
import { Ago } from "../parts/ago.js";
import { counted } from "../words/numbers.js";

export function ServerFacts() {
  const { version } = useServer();
  const engine = useLastStats()?.engine;
  const observers = engine?.observers.map(({ name, owed }) =>
    owed ? `${name} (${counted(owed, "event")} owed)` : name,
  );
  return (
    <section className="panel padded section details">
      <h2>This server</h2>
      <dl>
        <dt>Engine</dt>
        <dd>{engine?.name ?? "None has been used yet"}</dd>
        <dt>Last sweep</dt>
        <dd>{engine?.lastSweepAt ? <Ago time={engine.lastSweepAt} /> : "Never"}</dd>
        <dt>Observers</dt>
        <dd>{observers?.join(", ") || "None"}</dd>
        <dt>Version</dt>
        <dd>{version}</dd>
        <dt>API</dt>
        <dd>
          <a href="/openapi.json">openapi.json</a>
        </dd>
      </dl>
    </section>
  );
}
