import { tasks } from "@trigger.dev/sdk";

tasks.onStartAttempt(() => {
  globalThis.heard = ["init"];
});
