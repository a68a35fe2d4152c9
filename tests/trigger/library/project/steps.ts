import { z } from "zod";
import { defineStep, logObserver, registerObservers } from "../../../../trigger/index.js";

registerObservers({ log: logObserver });

/** `script` names the function in the test's process that says what each attempt does. */
const input = z.object({ script: z.string(), list: z.array(z.string()).optional() });
const scripted = (id: string, policy = {}) => defineStep({ id, input, policy });

export const work = scripted("work");
export const other = scripted("other");
export const once = scripted("once", { maxAttempts: 1 });
export const choosy = scripted("choosy", { retryOn: ["busy", "slow"] });
export const patient = scripted("patient", { maxDuration: 3600, maxAttempts: 1 });
export const keyed = scripted("keyed");
export const neverPickedUp = scripted("never-picked-up");
export const expiring = scripted("expiring");
export const wrongPayload = scripted("wrong-payload");
export const brokenHook = scripted("broken-hook");
export const retriesOffInDev = scripted("retries-off-in-dev");
