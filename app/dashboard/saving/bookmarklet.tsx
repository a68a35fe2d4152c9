import { BookmarkPlus } from "lucide-react";
import { notify } from "../parts/toasts.js";

const script = () => `javascript:void(location.href="${location.origin}/add?url="+encodeURIComponent(location.href))`;

/** Ways to save the page that one is on, without coming here first. */
export function SaveFromAnywhere() {
  return (
    <section className="panel padded stack">
      <h2>Save from any page</h2>
      <div className="row">
        <a
          href="/add"
          // React refuses to render an address that runs a script.
          ref={(link) => link?.setAttribute("href", script())}
          className="button"
          onClick={(event) => {
            event.preventDefault();
            notify({ text: "Drag it to your bookmarks bar, and press it there on a page that you want to save." });
          }}
        >
          <BookmarkPlus /> Save to Intake
        </a>
        <p className="faint">Drag this to your bookmarks bar. On Android, install this site, and share links to it.</p>
      </div>
    </section>
  );
}
