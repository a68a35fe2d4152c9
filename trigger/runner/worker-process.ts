import { type ChildProcess, fork, spawn } from "node:child_process";
import type { TaskRunError } from "@trigger.dev/core/v3";
import { internalErrorFromUnexpectedExit, UnexpectedExitError } from "@trigger.dev/core/v3/errors";
import pidusage from "pidusage";
import type { FollowUp } from "../../db/ledger/transition.js";
import type {
  Caller,
  Fetched,
  FromWorker,
  SentOutcome,
  SentRequest,
  ToWorker,
  Worker,
  WorkerSettings,
} from "./protocol.js";

/** Enough for V8's report of an exhausted heap, which is how that death is told from others. */
const STDERR_TAIL = 8_000;

/** A dead worker's last words arrive at once, unless a process that it started still holds its stderr. */
const LAST_WORDS_MS = 100;

/** How to start a worker. */
export type Launch = { entry: string; cwd: string; env: NodeJS.ProcessEnv };

/** A worker as the operating system sees it. It leads a process group, so what a task starts dies with it. */
export class WorkerProcess implements Worker {
  /** Resolves once the process is gone, with the cause as Trigger.dev would name it. */
  readonly death: Promise<TaskRunError>;
  /** Resident memory in bytes, as the worker last reported it between attempts. */
  rss = 0;
  attempts = 0;
  /** How long its event loop was idle in its last attempt. */
  waitedMs = 0;
  onMessage?: (message: FromWorker) => void;
  onCommitted?: (followUps: FollowUp[]) => void;
  onFetch?: (request: SentRequest, caller: Caller) => Promise<SentOutcome>;
  onDeath?: (cause: TaskRunError) => void;

  readonly #child: ChildProcess;
  #killedFor?: TaskRunError;
  #signalled = false;
  #stderr = "";

  constructor(
    readonly launch: Launch,
    readonly settings: WorkerSettings,
  ) {
    const { entry, cwd, env } = launch;
    const execArgv = settings.test ? ["--enable-source-maps"] : [];
    const child = fork(entry, [JSON.stringify(settings)], {
      cwd,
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
      if (message.type === "committed") return this.onCommitted?.(message.followUps);
      if (this.#killedFor) return;
      if (message.type === "fetch") {
        const { id, request, caller } = message;
        return void this.onFetch?.(request, caller).then((outcome) => this.send({ type: "fetched", id, outcome }));
      }
      if (message.type === "uncaught") return this.kill(message.error);
      if (message.type === "ready" || message.type === "ended") this.rss = message.rss;
      if (message.type === "ended") this.waitedMs = message.waitedMs;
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

  measureMemory(report: (bytes: number) => void): void {
    if (this.pid !== undefined) pidusage(this.pid, (error, usage) => !error && usage && report(usage.memory));
  }

  send(message: ToWorker | Fetched): void {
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
