import "./theme.css";
import "./parts/parts.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { cache } from "./api/cache.js";
import { App } from "./app.js";
import { ignoreStraySecondClicks } from "./shell/second-clicks.js";

ignoreStraySecondClicks();

createRoot(document.getElementById("root") ?? document.body).render(
  <QueryClientProvider client={cache}>
    <App />
  </QueryClientProvider>,
);
