import "./theme.css";
import "./parts/parts.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { cache } from "./api/cache.js";
import { App } from "./app.js";
import { ignoreStrayPresses } from "./shell/stray-presses.js";

ignoreStrayPresses();

const root = document.getElementById("root") ?? document.body;

/** React would otherwise leave a blank page. */
function onUncaughtError(error: unknown): void {
  reportError(error);
  root.className = "empty";
  root.textContent = `The dashboard met an error. Reload the page. (${error})`;
}

createRoot(root, { onUncaughtError }).render(
  <QueryClientProvider client={cache}>
    <App />
  </QueryClientProvider>,
);
