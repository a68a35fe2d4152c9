import { ArrowDownUp, Hash, Keyboard, LayoutGrid, LogOut, SlidersHorizontal, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { useParams, withParams } from "../address.js";
import { useServer } from "../api/server.js";
import { Button } from "../parts/button.js";
import { useHasUnsavedSettings } from "../settings/use-edits.js";
import { useCommonTags } from "../tags/use-tags.js";
import { number } from "../words/numbers.js";
import { OwnerChoice, SignedIn } from "./account.js";
import { ShortcutsDialog, useShortcuts } from "./shortcuts.js";
import { ThemeButton } from "./theme-button.js";

const PAGES = [
  { path: "/", name: "Library", icon: LayoutGrid, key: "1" },
  { path: "/failures", name: "Failures", icon: TriangleAlert, key: "2" },
  { path: "/imports", name: "Import & export", icon: ArrowDownUp, key: "3" },
  { path: "/settings", name: "Settings", icon: SlidersHorizontal, key: "4" },
];

const TAGS_SHOWN = 12;

export function Sidebar({ failed = 0 }: { failed?: number }) {
  const { savesContent, needsToken, version, caller } = useServer();
  const [location, navigate] = useLocation();
  const [showsKeys, setShowsKeys] = useState(false);
  const hasUnsaved = useHasUnsavedSettings();
  const pages = PAGES.filter(
    ({ path }) => (path !== "/imports" || savesContent) && (path !== "/settings" || caller.isOperator),
  );
  const current = location.startsWith("/items/") ? "/" : location;
  useShortcuts({
    "?": () => setShowsKeys(true),
    ...Object.fromEntries(pages.map(({ key, path }) => [key, () => navigate(path)])),
  });

  return (
    <header className="sidebar">
      <Link href="/" className="brand" title={`Intake ${version}`}>
        <img src="/assets/icon.svg" alt="" /> Intake
      </Link>
      <OwnerChoice />
      <nav className="pages" aria-label="Pages">
        {pages.map(({ path, name, icon: Icon }) => (
          <Link key={path} href={path} className="nav-link" aria-current={path === current ? "page" : undefined}>
            <Icon /> <span className="clipped">{name}</span>
            {path === "/failures" && failed > 0 && (
              <span className="pill" data-tone="bad">
                {number(failed)}
              </span>
            )}
            {path === "/settings" && hasUnsaved && (
              <span className="pill" data-tone="wary">
                unsaved
              </span>
            )}
          </Link>
        ))}
      </nav>
      <CommonTags />
      <div className="sidebar-tools">
        <SignedIn />
        <ThemeButton />
        <Button icon={Keyboard} look="quiet icon keys" label="Keyboard shortcuts" onPress={() => setShowsKeys(true)} />
        {needsToken && (
          <form method="post" action="/sign-out">
            <Button icon={LogOut} look="quiet icon" label="Sign out" />
          </form>
        )}
      </div>
      {showsKeys && <ShortcutsDialog pages={pages} onClose={() => setShowsKeys(false)} />}
    </header>
  );
}

function CommonTags() {
  const tags = useCommonTags(TAGS_SHOWN);
  const chosen = useParams().tag;
  if (tags.length === 0) return null;
  return (
    <nav className="common-tags" aria-label="Common tags">
      <p className="eyebrow">Tags</p>
      {tags.map(({ tag }) => (
        <Link key={tag} href={withParams("/", { tag })} className="nav-link" aria-current={tag === chosen || undefined}>
          <Hash /> <span className="clipped">{tag}</span>
        </Link>
      ))}
    </nav>
  );
}
