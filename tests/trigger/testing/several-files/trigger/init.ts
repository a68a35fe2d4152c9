import { tasks } from "@trigger.dev/sdk";
import { registerObservers } from "intake";

tasks.onStartAttempt(() => {
  globalThis.heard = ["init"];
});

registerObservers({ everywhere: { onFailed: () => {} } });
