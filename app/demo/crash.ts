// Preloaded into the demo's workers. The one that gets this header in a reply dies on the spot, with no hook run.
import { subscribe } from "node:diagnostics_channel";
import type { IncomingMessage } from "node:http";

export const CRASH_HEADER = "x-demo-crash";

subscribe("http.client.response.finish", (message) => {
  const { response } = message as { response: IncomingMessage };
  if (response.headers[CRASH_HEADER]) process.kill(process.pid, "SIGKILL");
});
