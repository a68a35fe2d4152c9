import { once } from "node:events";
import { AbortTaskRunError, runs } from "@trigger.dev/sdk";
import { sql } from "drizzle-orm";
import { listChildren, StepError } from "../../../../trigger/index.js";

const forever = () => new Promise(() => {});
const hoard = [];

const clock = { read: performance.now.bind(performance), speed: 1, since: 0, shown: 0 };
performance.now = () => clock.shown + (clock.read() - clock.since) * clock.speed;

/** What a script can have its attempt do, inside the worker. */
export function movesOf(step, signal) {
  const note = (text) => (tx) => tx.execute(sql`insert into notes values (${step.itemId}, ${text})`);
  return {
    finish: ({ note: text, ...outcome } = {}) => step.finish({ ...outcome, write: text && note(text) }),
    finishWithBadWrite: (next) =>
      step.finish({ next, write: (tx) => tx.execute(sql`insert into notes values (null, ${"a whole document"})`) }),
    forget: (move, ...args) => void movesOf(step, signal)[move](...args),
    ignoreFailure: (move, ...args) =>
      movesOf(step, signal)
        [move](...args)
        .catch(() => {}),
    once: (key, value) => step.once(key, () => step.query(note(`paid for ${key}`)).then(() => value)),
    warn: (reason, message) => step.warn(reason, message),
    write: (text) => step.write(note(text)),
    addChildren: (children) => step.addChildren(children),
    listChildren: async (group) => (await listChildren(step.predecessorId, group)).children,
    waitForConnection: (ms) => step.waitForConnection(ms),
    changeInput: () => step.input.list.push("changed"),
    untilCancelled: async () => signal.aborted || Boolean(await once(signal, "abort")),

    fail(reason, { message = `It was ${reason}.`, permanent, waitMs } = {}) {
      throw new StepError(reason, message, { permanent, notBefore: waitMs && new Date(Date.now() + waitMs) });
    },
    throw(message = "a bug") {
      throw new Error(message);
    },
    wrap(reason) {
      throw new Error("wrapped", { cause: new StepError(reason, `It was ${reason}.`, { permanent: true }) });
    },
    wrapFailedQuery: (parameter) =>
      step
        .query((db) => db.execute(sql`select ${parameter} from nowhere`))
        .catch((cause) => Promise.reject(new Error("could not save", { cause }))),
    abort(message) {
      throw new AbortTaskRunError(message);
    },
    callSdkBadly: () => runs.retrieve("run_missing", { retry: { maxAttempts: 1 } }),

    kill: (name) => process.kill(process.pid, name) && forever(),
    exit: () => process.exit(1),
    throwUncaught: (message = "nobody catches this") =>
      setTimeout(() => {
        throw new Error(message);
      }) && forever(),
    rejectUnhandled: () => Promise.reject(new Error("nobody handles this")) && forever(),
    spin() {
      for (;;);
    },
    fillHeap() {
      for (;;) hoard.push(new Array(100_000).fill(Math.random()));
    },
    fillWasmMemory(megabytes) {
      hoard.push(new Uint8Array(new WebAssembly.Memory({ initial: megabytes * 16 }).buffer).fill(1));
      return forever();
    },
    dieOnNextRequest() {
      globalThis.fetch = () => process.kill(process.pid, "SIGKILL") && forever();
    },
    /** Lets this worker's 30 s of patience with the database pass sooner. */
    setClockSpeed: (speed) => void Object.assign(clock, { shown: performance.now(), since: clock.read(), speed }),
  };
}
