import { type ChildProcess, fork, spawn } from "node:child_process";
import type { TaskRunError } from "@trigger.dev/core/v3";
import { internalErrorFromUnexpectedExit, UnexpectedExitError } from "@trigger.dev/core/v3/errors";
import type { FollowUp } from "../../db/ledger/transition.js";
import type { FromWorker, ToWorker, WorkerSettings } from "./protocol.js";

/** Enough for V8's report of an exhausted heap, which is how that death is told from others. */
const STDERR_TAIL = 8_000;

/** A dead worker's last words arrive at once, unless a process that it started still holds its stderr. */
const LAST_WORDS_MS = 100;

/** A worker as the operating system sees it. It leads a process group, so what a task starts dies with it. */
export class WorkerProcess {
  /** Resolves once the process is gone, with the cause as Trigger.dev would name it. */
  readonly death: Promise<TaskRunError>;
  /** Resident memory in bytes, as the worker last reported it between attempts. */
  rss = 0;
  attempts = 0;
  onMessage?: (message: FromWorker) => void;
  onDispatch?: (followUps: FollowUp[]) => void;
  onDeath?: (cause: TaskRunError) => void;

  readonly #child: ChildProcess;
  #killedFor?: TaskRunError;
  #signalled = false;
  #stderr = "";

  constructor(
    entry: string,
    env: NodeJS.ProcessEnv,
    readonly settings: WorkerSettings,
  ) {
    const execArgv = settings.test ? ["--enable-source-maps"] : [];
    const child = fork(entry, [JSON.stringify(settings)], {
      env,
      execArgv,
      detached: true,
      stdio: ["ignore", "inherit", "pipe", "ipc"],
    });
    this.#child = child;
    const untie = child.pid === undefined ? undefined : tieToThisProcess(child.pid);

    child.stderr?.on("data", (chunk: Buffer) => {
      process.stderr.write(chunk);
      this.#stderr = (this.#stderr + chunk).slice(-STDERR_TAIL);
    });
    child.on("message", (message: FromWorker) => {
      // It is committed, whatever has become of the worker.
      if (message.type === "dispatch") return this.onDispatch?.(message.followUps);
      if (this.#killedFor) return;
      if (message.type === "uncaught") return this.kill(message.error);
      if (message.type === "ready" || message.type === "ended") this.rss = message.rss;
      if (message.type === "ended" && message.isSpent) this.kill();
      this.onMessage?.(message);
    });

    this.death = new Promise<void>((gone) => {
      child.on("close", () => gone());
      child.on("error", (error) => {
        this.kill({ type: "INTERNAL_ERROR", code: "TASK_EXECUTION_FAILED", message: error.message });
        gone();
      });
      child.on("exit", () => {
        this.kill();
        setTimeout(gone, LAST_WORDS_MS).unref();
      });
    }).then(async () => {
      await untie?.();
      const exit = new UnexpectedExitError(child.exitCode ?? -1, child.signalCode, this.#stderr);
      const cause = this.#killedFor ?? internalErrorFromUnexpectedExit(exit);
      this.onDeath?.(cause);
      return cause;
    });
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  get isAlive(): boolean {
    return !this.#signalled;
  }

  send(message: ToWorker): void {
    if (message.type === "execute") {
      this.attempts++;
      this.#stderr = "";
    }
    // A send fails only when the worker is dying, which `death` reports.
    this.#child.send(message, () => {});
  }

  /** With a cause, nothing that the worker has still to say is believed. */
  kill(cause?: TaskRunError): void {
    this.#killedFor ??= cause;
    if (this.#signalled) return;
    this.#signalled = true;
    try {
      if (this.pid !== undefined) process.kill(-this.pid, "SIGKILL");
    } catch {
      // The whole group is gone already.
    }
  }
}

/**
 * Kills a process group when this process dies, by a shell that waits on a pipe from here. Unlike a watchdog inside
 * the worker, it works on one that is busy or stopped, and takes almost no memory. Returns a function that unties.
 */
function tieToThisProcess(group: number): () => Promise<unknown> {
  const script = `trap '' INT TERM HUP; read -r line; kill -s KILL -- -${group}`;
  const shell = spawn("/bin/sh", ["-c", script], { detached: true, env: {}, stdio: ["pipe", "ignore", "ignore"] });
  const gone = new Promise((resolve) => shell.on("exit", resolve).on("error", resolve));
  return () => {
    shell.kill("SIGKILL");
    return gone;
  };
}
