import { settings } from "./ledger/schema/control.js";
import { lookForReadySteps } from "./outbox/claim-steps.js";
import type { Settings } from "./settings.js";
import type { Transition } from "./transition.js";

/** Replaces a scope's record. Steps that a lifted pause lets go are claimed under it in the same transaction. */
export async function saveSettings(t: Transition, scope: string, value: Settings): Promise<void> {
  await t.tx.insert(settings).values({ scope, value }).onConflictDoUpdate({ target: settings.scope, set: { value } });
  t.settings = { ...t.settings, [scope]: value };
  await lookForReadySteps(t);
}
