import { setImmediate } from "node:timers";
import { REAPER_ID } from "../library/engine/engine.js";
import type { Alarm, Clock } from "../runner/clock.js";
import type { Engine } from "../runner/engine.js";
import type { Run } from "../runner/run.js";
import { isOver } from "../runner/waits.js";

/** What a test is waiting for from a run that it started. A token times out only if that is the run's `end`. */
type Goal = "token" | "end";

/**
 * Moves the runs' clocks, and tells a test when what it waits for has happened.
 *
 * A root run and its descendants share a clock, so one test's skipping never reaches another's runs. Whenever all of
 * them stand still, their clock jumps to its next alarm, unless the test has taken hold of it.
 */
export class TestTime {
  readonly #engine: Engine;
  readonly #held = new WeakSet<Clock>();
  readonly #goals = new Set<{ clock: Clock; goal: Goal }>();
  readonly #listeners = new Set<() => void>();
  #starting = 0;
  #nextLook?: NodeJS.Immediate;
  #stopped = false;

  constructor(
    engine: Engine,
    readonly skipsWaits: boolean,
  ) {
    this.#engine = engine;
    engine.scheduler.onChange = () => this.#lookSoon();
  }

  /** Holds the clock of the run that `trigger` starts. Nothing is skipped until it is known which clock that is. */
  async hold(trigger: () => Promise<Run>): Promise<Run> {
    this.#starting++;
    try {
      const run = await trigger();
      this.#held.add(run.clock);
      return run;
    } finally {
      this.#starting--;
      this.#lookSoon();
    }
  }

  isHeld(clock: Clock): boolean {
    return this.#held.has(clock);
  }

  /** Lets a held clock skip until `find` has an answer. */
  async skipUntil<Found>(clock: Clock, goal: Goal, find: () => Found | undefined | false): Promise<Found> {
    const entry = { clock, goal };
    this.#goals.add(entry);
    return this.until(() => {
      const found = find();
      if (found) this.#goals.delete(entry);
      return found;
    });
  }

  until<Found>(find: () => Found | undefined | false): Promise<Found> {
    return new Promise((resolve, reject) => {
      const listener = () => {
        const found = find();
        if (!found && !this.#stopped) return;
        this.#listeners.delete(listener);
        if (found) resolve(found);
        else reject(new Error("The test kit was stopped."));
      };
      this.#listeners.add(listener);
      this.#lookSoon();
    });
  }

  /** Whether every run on this clock stands still. A queued one does so only when no other could make room for it. */
  isIdle(clock: Clock): boolean {
    const { scheduler, liveRuns } = this.#engine;
    const { attempts, waits, queue } = scheduler;
    const isActive = (run: Run) => (attempts.has(run) ? (waits.get(run)?.some(isOver) ?? true) : queue.has(run));
    return scheduler.isIdle || ![...liveRuns, ...attempts.keys()].some((run) => run.clock === clock && isActive(run));
  }

  /** Whether nothing more happens unless the test completes a token or moves a clock. */
  get isSettled(): boolean {
    const goesOn = (clock: Clock) => !this.#held.has(clock) && this.#goesOn(clock);
    return this.#stopped || (this.#engine.scheduler.isIdle && !this.#liveClocks().some(goesOn));
  }

  /** Moves every clock. It stops at each alarm on the way, until what follows from that has happened. */
  async advance(ms: number): Promise<void> {
    for (let leftMs = ms; ; ) {
      await this.until(() => this.#engine.scheduler.isIdle);
      const clocks = [...this.#engine.clocks()];
      const next = soonest(clocks.flatMap((clock) => clock.alarms.slice(0, 1).map((alarm) => ({ clock, alarm }))));
      const dueInMs = next ? Math.max(0, dueIn(next)) : Infinity;
      for (const clock of clocks) clock.skip(Math.min(dueInMs, leftMs));
      if (dueInMs > leftMs) return;
      leftMs -= dueInMs;
      next?.alarm.ring();
    }
  }

  stop(): void {
    this.#stopped = true;
    this.#lookSoon();
  }

  #lookSoon(): void {
    this.#nextLook ??= setImmediate(() => {
      this.#nextLook = undefined;
      for (const listener of this.#listeners) listener();
      const next = this.skipsWaits && !this.#stopped && this.#starting === 0 && this.#nextToSkip();
      if (!next) return;
      next.clock.skip(dueIn(next));
      next.alarm.ring();
      this.#lookSoon();
    });
  }

  #liveClocks(): Clock[] {
    // Nobody waits for a wake-up of the reaper, of which there is always another while a step is open.
    const runs = [...this.#engine.liveRuns].filter(
      ({ taskId, status }) => taskId !== REAPER_ID || status !== "DELAYED",
    );
    return [...new Set(runs.map(({ clock }) => clock))];
  }

  #nextToSkip(): Due | undefined {
    const candidates = this.#liveClocks().flatMap((clock) => this.#nextOn(clock) ?? []);
    const wait = candidates.find(({ clock, alarm }) => alarm.kind === "wait" && this.isIdle(clock));
    // Any run at all might still complete a token or make room in a queue.
    return wait ?? (this.#engine.scheduler.isIdle ? soonest(candidates) : undefined);
  }

  #nextOn(clock: Clock): Due | undefined {
    const goals = [...this.#goals].filter((entry) => entry.clock === clock).map(({ goal }) => goal);
    if (goals.includes("end")) {
      // A token that the test or another root run made has its timeout on another clock.
      const waits = [...this.#engine.scheduler.waits].flatMap(([run, waits]) => (run.clock === clock ? waits : []));
      const clocks = [clock, ...waits.flatMap(({ waitpoint }) => waitpoint?.clock ?? [])];
      return soonest(clocks.flatMap((clock) => clock.alarms.map((alarm) => ({ clock, alarm }))));
    }
    const alarm = clock.alarms.find(({ kind }) => kind !== "timeout");
    const isFree = goals.length > 0 || !this.#held.has(clock);
    return alarm && isFree && this.#goesOn(clock) ? { clock, alarm } : undefined;
  }

  /** Whether time alone moves its runs on. A ttl does not while a waiting run might yet give up its slot. */
  #goesOn({ alarms }: Clock): boolean {
    return alarms.some(({ kind }) => kind === "wait" || (kind === "ttl" && this.#engine.scheduler.waits.size === 0));
  }
}

type Due = { clock: Clock; alarm: Alarm };

const dueIn = ({ clock, alarm }: Due) => alarm.time - clock.now();
const realTimeOf = ({ clock, alarm }: Due) => alarm.time - clock.aheadMs;
const soonest = (all: Due[]) => all.sort((a, b) => realTimeOf(a) - realTimeOf(b)).at(0);
