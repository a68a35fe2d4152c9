import Heap from "tinyqueue";
import type { Limit } from "./limits.js";
import type { Demand } from "./machines.js";
import type { Run } from "./run.js";

type Place = { run: Run; time: number; arrival: number };
/** Runs that need the same limits and the same room, so that one look tells whether any of them can start. */
type Group = { limits: Limit[]; demand: Demand; lanes: Map<string, Lane>; fronts: Heap<Front> };
/** The runs of a group that share a concurrency key. */
type Lane = { group: Group; key: string; places: Heap<Place>; front?: Front };
/** A lane's first place, as its group sees it. It is stale once the lane has a newer one. */
type Front = Place & { lane: Lane };

const inOrder = (a: Place, b: Place) => a.time - b.time || a.arrival - b.arrival;
const poolOf = (limit: Limit, key: string) => `${limit.name}\0${key}`;

/**
 * The runs that wait for a worker, and the concurrency slots of those that have one.
 * Nothing here walks the waiting runs, however many there are or however many of them a limit holds back.
 */
export class RunQueue {
  readonly #groups = new Map<string, Group>();
  readonly #waiting = new Map<Run, Lane>();
  /** Slots in use, by limit and by pool: one limit's share for one key. */
  readonly #used = new Map<string, number>();
  readonly #holders = new Map<Run, string[]>();
  /** Lanes set aside until a slot of their full pool is released. */
  readonly #parked = new Map<string, Set<Lane>>();
  #arrivals = 0;

  get size(): number {
    return this.#waiting.size;
  }

  has(run: Run): boolean {
    return this.#waiting.has(run);
  }

  /** Queues a run at its turn, or moves a queued one under other limits. A run that kept its slots needs no more. */
  add(run: Run, limits: Limit[]): void {
    const lane = this.#laneOf(run, this.#holders.has(run) ? [] : limits);
    if (this.#waiting.get(run) === lane) return;
    const place = { run, time: run.turn, arrival: this.#arrivals++ };
    this.#waiting.set(run, lane);
    lane.places.push(place);
    if (lane.places.peek() === place) this.#offer(lane);
  }

  /** Drops a run that has ended. Its place is skipped when it comes up. */
  remove(run: Run): void {
    this.#waiting.delete(run);
  }

  /** The first run that its limits and `hasRoom` let start. `take` removes it and gives it its slots. */
  next(hasRoom: (demand: Demand) => boolean): { run: Run; take(): void } | undefined {
    let first: Front | undefined;
    for (const [name, group] of this.#groups) {
      if (group.lanes.size === 0) this.#groups.delete(name);
      if (group.fronts.length === 0 || !hasRoom(group.demand)) continue;
      if (group.limits.some(({ name, total }) => this.#isFull(name, total))) continue;
      const front = this.#firstOf(group);
      if (front && (!first || inOrder(front, first) < 0)) first = front;
    }
    return first && { run: first.run, take: this.#take.bind(this, first) };
  }

  /** A limit that holds a queued run back for as long as `holders` keep their slots. */
  limitFilledBy(holders: Run[], run: Run): Limit | undefined {
    const lane = this.#waiting.get(run);
    // A limit of zero, as a paused queue has, is not the holders' doing.
    const fills = (slot: string, most = Infinity) =>
      most > 0 && holders.filter((holder) => this.#holders.get(holder)?.includes(slot)).length >= most;
    return lane?.group.limits.find(
      (limit) => fills(limit.name, limit.total) || fills(poolOf(limit, lane.key), limit.perKey),
    );
  }

  release(run: Run): void {
    for (const slot of this.#holders.get(run) ?? []) {
      this.#count(slot, -1);
      for (const lane of this.#parked.get(slot) ?? []) this.#offer(lane);
      this.#parked.delete(slot);
    }
    this.#holders.delete(run);
  }

  #take({ run, lane }: Front): void {
    this.#waiting.delete(run);
    lane.places.pop();
    lane.group.fronts.pop();
    this.#offer(lane);
    if (this.#holders.has(run)) return;
    const slots = lane.group.limits.flatMap((limit) => [limit.name, poolOf(limit, lane.key)]);
    for (const slot of slots) this.#count(slot, 1);
    this.#holders.set(run, slots);
  }

  #firstOf({ fronts, limits }: Group): Front | undefined {
    for (let front = fronts.peek(); front; front = fronts.peek()) {
      const { lane, run } = front;
      const full = limits.find((limit) => this.#isFull(poolOf(limit, lane.key), limit.perKey));
      if (lane.front === front && this.#waiting.get(run) === lane && !full) return front;

      fronts.pop();
      if (lane.front !== front) continue;
      if (full) {
        const pool = poolOf(full, lane.key);
        this.#parked.set(pool, (this.#parked.get(pool) ?? new Set<Lane>()).add(lane));
      } else {
        lane.places.pop();
        this.#offer(lane);
      }
    }
    return undefined;
  }

  /** Shows the group a lane's first place, or retires the lane if it is empty. */
  #offer(lane: Lane): void {
    const { group, key, places } = lane;
    const place = places.peek();
    lane.front = place && { ...place, lane };
    if (lane.front) group.fronts.push(lane.front);
    else if (group.lanes.get(key) === lane) group.lanes.delete(key);
  }

  #laneOf({ machine, priority, depth, options }: Run, limits: Limit[]): Lane {
    const demand = { machine, priority: Math.sign(priority), depth };
    const name = JSON.stringify([demand, limits]);
    const group = this.#groups.get(name) ?? { limits, demand, lanes: new Map(), fronts: new Heap<Front>([], inOrder) };
    this.#groups.set(name, group);

    const key = options.concurrencyKey ?? "";
    const lane = group.lanes.get(key) ?? { group, key, places: new Heap<Place>([], inOrder) };
    group.lanes.set(key, lane);
    return lane;
  }

  #isFull(slot: string, most = Infinity): boolean {
    return (this.#used.get(slot) ?? 0) >= most;
  }

  #count(slot: string, change: number): void {
    const used = (this.#used.get(slot) ?? 0) + change;
    if (used > 0) this.#used.set(slot, used);
    else this.#used.delete(slot);
  }
}
