import { task, tasks } from "@trigger.dev/sdk";

tasks.onStartAttempt(() => void globalThis.heard.push("hooked"));

export const hooked = task({ id: "hooked", run: async () => globalThis.heard });
