import { CloudOff, TriangleAlert } from "lucide-react";
import { Link } from "wouter";
import type { Health } from "../../../trigger/index.js";
import { withParams } from "../address.js";
import { alarmsOf } from "../words/health.js";

export function Banners({ engine, error }: { engine: Health | undefined; error: Error | null }) {
  return (
    <div className="banners" role="status">
      {error && (
        <div className="notice floating" data-tone="wary">
          <CloudOff />
          <p>
            <strong>What you see may be out of date.</strong> {error.message}
          </p>
        </div>
      )}
      {(engine && !error ? alarmsOf(engine) : []).map(({ tone, headline, detail, settingsOf }) => (
        <div key={headline} className="notice" data-tone={tone}>
          <TriangleAlert />
          <p>
            <strong>{headline}</strong> {detail}
          </p>
          {settingsOf && <Link href={withParams("/settings", { scope: settingsOf })}>Open Settings</Link>}
        </div>
      ))}
    </div>
  );
}
