import { EVERY_HOST } from "../ledger/schema/control.js";
import { recordEvent } from "../record-event.js";
import type { Transition } from "../transition.js";
import { dispatchAgain } from "./dispatch-again.js";
import { type Holder, heldBy } from "./guards.js";
import { holdHost } from "./holds.js";

/** The machine has lost its connection: the attempt is given back, and no bulk step calls any host for a while. */
export async function postponeWhileOffline(t: Transition, holder: Holder, waitMs: number): Promise<boolean> {
  const step = await dispatchAgain(t, heldBy(holder), { refundAttempt: true, leaveWindow: true });
  if (!step) return false;
  await holdHost(t, EVERY_HOST, waitMs);
  recordEvent(t, step, "warning", {
    reason: "offline",
    message: "This machine seems to have lost its connection. The step waits, and has not spent an attempt.",
  });
  return true;
}
