import "./shell.css";
import type { ReactNode } from "react";
import { useStaleError } from "../api/live.js";
import { useStats } from "../api/server.js";
import { undoLast } from "../library/undo.js";
import { useMayChange, useMaySave } from "../parts/rights.js";
import { useLastError } from "../parts/states.js";
import { Toasts } from "../parts/toasts.js";
import { PasteAndDrop } from "../saving/paste-and-drop.js";
import { Banners } from "./banners.js";
import { useShortcuts } from "./shortcuts.js";
import { Sidebar } from "./sidebar.js";

export function Shell({ children }: { children: ReactNode }) {
  const stats = useStats();
  const staleError = useStaleError();
  const statsError = useLastError(stats);
  useShortcuts({ z: useMayChange() ? undoLast : undefined });
  return (
    <div className="shell">
      <a href="#main" className="button skip">
        Skip to the content
      </a>
      <Sidebar failed={stats.data?.unresolved} />
      <main id="main" tabIndex={-1}>
        <Banners engine={statsError ? undefined : stats.data?.engine} error={statsError ?? staleError} />
        {children}
      </main>
      {useMaySave() && <PasteAndDrop />}
      <Toasts />
    </div>
  );
}
