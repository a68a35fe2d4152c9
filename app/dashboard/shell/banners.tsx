import { CloudOff, TriangleAlert } from "lucide-react";
import { Link, useLocation } from "wouter";
import type { Health } from "../../contract/types.js";
import { withParams } from "../address.js";
import { useServer } from "../api/server.js";
import { alarmsOf } from "../words/health.js";

export function Banners({ engine, error }: { engine: Health | undefined; error: Error | null }) {
  const [location] = useLocation();
  const { isOperator } = useServer().caller;
  // These pages show each hold themselves.
  const showsHolds = location === "/failures" || location === "/imports";
  const alarms = (engine ? alarmsOf(engine) : []).filter(({ isHold }) => !(isHold && showsHolds));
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
      {alarms.map(({ tone, headline, detail, settingsOf, isHold }) => (
        <div key={headline} className="notice" data-tone={tone}>
          <TriangleAlert />
          <p>
            <strong>{headline}</strong> {detail}
          </p>
          {settingsOf && isOperator && <Link href={withParams("/settings", { scope: settingsOf })}>Open Settings</Link>}
          {isHold && <Link href="/failures">{isOperator ? "Try now or give up" : "See what waits"}</Link>}
        </div>
      ))}
    </div>
  );
}
