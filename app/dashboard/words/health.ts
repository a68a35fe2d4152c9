import type { Health } from "../../../trigger/index.js";
import { duration } from "./time.js";

export type Alarm = { tone: "bad" | "wary"; headline: string; detail: string; settingsOf?: string };

const listed = (names: string[]) => new Intl.ListFormat("en").format(names);

/** Each reason why work is not moving, the gravest first. */
export function alarmsOf(engine: Health): Alarm[] {
  const { paused, awaitingDeploy } = engine;
  const age = duration((engine.oldestWaitingSeconds ?? 0) * 1000);
  const alarms: (Alarm | false)[] = [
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
    engine.offline && {
      tone: "wary",
      headline: "The server has lost its connection.",
      detail: "Imports and other bulk fetches are held, and resume by themselves.",
    },
    paused.length > 0 && {
      tone: "wary",
      headline: paused.includes("all") ? "Processing is paused." : `Paused: ${listed(paused)}.`,
      detail: "New steps wait until the pause is lifted.",
      settingsOf: paused.includes("all") ? "all" : paused[0],
    },
  ];
  return alarms.filter((alarm) => alarm !== false);
}
