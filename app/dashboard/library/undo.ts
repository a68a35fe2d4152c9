// Undo. A toast's button undoes the action that the toast names, and the key undoes the last change and no other.
import { cache } from "../api/cache.js";
import { changesSent } from "../api/client.js";
import { notify } from "../parts/toasts.js";

/** What an action did, in a sentence, and how that is reversed. */
export type Done = { text: string; reverse: () => Promise<unknown>; isQuiet?: boolean };

/** `sent` tells whether the page has asked for another change since, which may have no Undo of its own. */
let last: { undo: () => Promise<void>; sent: number } | undefined;
let underWay: Promise<unknown> = Promise.resolve();

/** An Undo that fails is offered again. */
function offer(done: Done, error?: Error, toastId?: number): void {
  let isUsed = false;
  async function undo(): Promise<void> {
    if (isUsed) return;
    isUsed = true;
    last = undefined;
    await done.reverse().then(
      () => notify({ text: `Undone: ${done.text}` }, toastId),
      (error: Error) => offer(done, error, toastId),
    );
    await cache.invalidateQueries();
  }
  last = { undo, sent: changesSent() };
  const answers = [{ label: "Undo", onPress: undo }];
  if (error) toastId = notify({ tone: "bad", text: `Not undone: ${done.text}`, error, answers }, toastId);
  else if (!done.isQuiet) toastId = notify({ text: done.text, answers });
}

/** Waits for an action, and offers to undo it if it changed anything. */
export function withUndo(action: Promise<Done | undefined>): Promise<void> {
  const offered = action.then((done) => done && offer(done));
  underWay = offered.catch(() => {});
  return offered;
}

/** The key may be pressed before the server has answered for the action that it is meant for. */
export async function undoLast(): Promise<void> {
  await underWay;
  if (last?.sent === changesSent()) await last.undo();
  else notify({ text: "There is nothing to undo." });
}
