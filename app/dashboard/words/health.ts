import type { Health } from "../../contract/types.js";
import { nameOfDependency } from "./holds.js";
import { counted } from "./numbers.js";
import { duration, exactClockTime } from "./time.js";

export type Alarm = { tone: "bad" | "wary"; headline: string; detail: string; settingsOf?: string; isHold?: boolean };

const listed = (names: string[]) => new Intl.ListFormat("en").format(names);

const HOLDS_NAMED = 2;

/** A banner is read out whenever it changes, so it names a time and does not count down. */
function holdAlarm(holds: Health["holds"]): Alarm | false {
  // With no connection, the hosts' own holds say nothing more.
  const connection = holds.filter(({ dependency }) => dependency === "*");
  const shown = connection.length > 0 ? connection : holds;
  const [soonest] = shown.map(({ until }) => until).sort();
  if (!soonest) return false;
  const names = shown.slice(0, HOLDS_NAMED).map(({ dependency }) => nameOfDependency(dependency));
  if (shown.length > HOLDS_NAMED) names.push(counted(shown.length - HOLDS_NAMED, "other"));
  return {
    tone: "wary",
    headline: `Waiting for ${listed(names)}.`,
    detail: `Imports and other bulk work go on by themselves. The next try is at ${exactClockTime(soonest)}.`,
    isHold: true,
  };
}

/** Each reason why work is not moving, the gravest first. */
export function alarmsOf(engine: Health): Alarm[] {
  const { paused, exemptFromPause: exempt, awaitingDeploy } = engine;
  const exceptions = exempt.length > 0 ? `, except for ${listed(exempt)}` : "";
  const age = duration((engine.oldestWaitingSeconds ?? 0) * 1000);
  const alarms: (Alarm | false)[] = [
    engine.diskFull && {
      tone: "bad",
      headline: "The disk is nearly full.",
      detail: "Nothing new can be saved, and steps wait. Delete items and empty the trash, or free other space.",
    },
    !engine.reachable && {
      tone: "bad",
      headline: "The engine cannot be reached.",
      detail: `${engine.problem} Saved items wait, and nothing is lost.`,
    },
    !engine.pickingUpWork && {
      tone: "bad",
      headline: "Nothing is picking up work.",
      detail: `The oldest step has waited ${age}. Check that workers are running, or run “intake doctor”.`,
    },
    awaitingDeploy.length > 0 && {
      tone: "wary",
      headline: "Waiting for a deploy.",
      detail: `Steps of ${listed(awaitingDeploy)} start once that code is deployed.`,
    },
    holdAlarm(engine.holds),
    paused.length > 0 && {
      tone: "wary",
      headline: paused.includes("all") ? `Processing is paused${exceptions}.` : `Paused: ${listed(paused)}.`,
      detail: "Running attempts finish, and the other steps wait until the pause is lifted.",
      settingsOf: paused.includes("all") ? "all" : paused[0],
    },
  ];
  return alarms.filter((alarm) => alarm !== false);
}
