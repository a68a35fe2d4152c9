// What the ledger's health means, and what to do about it.
import { setTimeout as sleep } from "node:timers/promises";
import type { Health } from "../../trigger/index.js";
import { counted, describeHold, span } from "./wording.js";

export type Finding = {
  check: "variables" | "server" | "database" | "disk" | "engine" | "reaper" | "observers" | "settings";
  /** Only a problem makes `intake doctor` fail. */
  level: "ok" | "warning" | "problem";
  message: string;
  remedy?: string;
};

/** A server sweeps every 15 s, but a sweep of many runs takes a while. */
const SERVER_SWEEP_SECONDS = 300;
/** Twice the default schedule of reap-stuck-items. */
const SCHEDULED_SWEEP_SECONDS = 7200;
const SECOND_LOOK_MS = 2000;

export const findingsOf = (check: Finding["check"]) => ({
  ok: (message: string): Finding => ({ check, level: "ok", message }),
  warning: (message: string, remedy?: string): Finding => ({ check, level: "warning", message, remedy }),
  problem: (message: string, remedy?: string): Finding => ({ check, level: "problem", message, remedy }),
});

const isOnTriggerDev = ({ name }: Health) => name?.startsWith("Trigger.dev") === true;

export function judgeDisk({ diskFull }: Health): Finding[] {
  const message = "The database's disk is full, or nearly, so nothing new is saved and steps wait.";
  const remedy = "Delete items, empty the trash, or free other space on it. Work then goes on by itself.";
  return diskFull ? [findingsOf("disk").problem(message, remedy)] : [];
}

export function judgeEngine(health: Health, isServing: boolean): Finding[] {
  const { ok, warning, problem } = findingsOf("engine");
  const name = health.name ?? "the first engine that starts on it";
  const [whenUnreachable, whenIdle] = isOnTriggerDev(health)
    ? [
        "Check TRIGGER_SECRET_KEY, TRIGGER_API_URL and the network. Steps wait until then, and nothing is lost.",
        "Deploy the tasks with `npm run deploy`, or run them with `npm run dev:trigger`.",
      ]
    : Array<string>(2).fill(isServing ? "Read the server's log, and restart it." : "Run `intake start`.");

  const found = [
    !health.reachable && problem(`Cannot use ${name}: ${health.problem}`, whenUnreachable),
    !health.pickingUpWork &&
      problem(`Nothing is picking up work. A step has waited ${span(health.oldestWaitingSeconds ?? 0)}.`, whenIdle),
    health.awaitingDeploy.length > 0 &&
      problem(`Runs wait for tasks that are not deployed: ${health.awaitingDeploy.join(", ")}.`, whenIdle),
    health.mirrorProblem !== null &&
      problem(health.mirrorProblem, "Let the table take it, or correct mirrorStatus(). Each sweep tries again."),
    health.startProblem !== null &&
      problem(
        `Runs end before they begin an attempt: ${health.startProblem}`,
        "Check the variables that the tasks get, and deploy again.",
      ),
    ...health.holds.map((hold) =>
      warning(
        describeHold(hold),
        "They go on by themselves once it answers. To end the wait: `intake holds try` or `intake holds give-up`.",
      ),
    ),
  ].filter((finding) => finding !== false);
  return found.length > 0 ? found : [ok(`The ledger belongs to ${name}, and no step is left waiting.`)];
}

export function judgeReaper(health: Health, isServing: boolean): Finding[] {
  const { ok, warning, problem } = findingsOf("reaper");
  const age = health.lastSweepAt ? (Date.now() - Date.parse(health.lastSweepAt)) / 1000 : undefined;
  const message = age === undefined ? "It has never swept." : `It last swept ${span(age)} ago.`;
  const isScheduled = !isServing && isOnTriggerDev(health);
  if (age !== undefined && age < (isScheduled ? SCHEDULED_SWEEP_SECONDS : SERVER_SWEEP_SECONDS)) return [ok(message)];

  if (!isServing && !isScheduled) return [warning(message, "It runs in the server: `intake start`.")];
  const remedy = isScheduled
    ? "Export createReaperTask() from a task file, check that reap-stuck-items is deployed and its schedule is on, or keep a server running."
    : "The server's log says why it cannot sweep.";
  return [problem(`${message} Until it does, the items of crashed runs stay processing.`, remedy)];
}

/** A few events are often on their way, so only a backlog that did not shrink between two looks counts. */
export async function judgeObservers(before: Health, lookAgain: () => Promise<Health>): Promise<Finding[]> {
  const { ok, warning } = findingsOf("observers");
  const after = before.observers.some(({ owed }) => owed > 0) ? await sleep(SECOND_LOOK_MS).then(lookAgain) : before;
  const stuck = after.observers.filter(({ name, owed }) =>
    before.observers.some((earlier) => earlier.name === name && earlier.owed > 0 && earlier.owed <= owed),
  );
  const names = after.observers.map(({ name }) => name).join(", ");
  if (stuck.length === 0) return [ok(names ? `No backlog for ${names}.` : "None is registered.")];
  return stuck.map(({ name, owed }) =>
    warning(
      `"${name}" is owed ${counted(owed, "event")}, and is not catching up.`,
      `The log says why its deliveries fail. If it is gone for good: \`intake forget-observer ${name}\`.`,
    ),
  );
}

export function judgeSettings({ paused }: Health, scopes: { scope: string; warnings: string[] }[]): Finding[] {
  const { ok, warning, problem } = findingsOf("settings");
  const found = [
    ...scopes.flatMap(({ scope, warnings }) =>
      warnings.map((message) =>
        problem(message, `Correct it with \`intake settings set ${scope} key=value\`, which drops what is unusable.`),
      ),
    ),
    ...(paused.includes("all") ? ["all"] : paused).map((scope) =>
      warning(`Steps of ${scope} are paused.`, `To go on: \`intake settings unset ${scope} paused\`.`),
    ),
  ];
  return found.length > 0 ? found : [ok("All are valid, and nothing is paused.")];
}
