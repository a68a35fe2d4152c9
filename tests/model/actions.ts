// Whatever can change a status. Each action does it for real, and tells the referee what was asked for.
import { sql } from "drizzle-orm";
import * as intake from "../../trigger/index.js";
import type { createDice } from "../chaos/dice.js";
import { InjectedFault, idsOf, isAlive, isWakeUp } from "./engine.js";
import type { Referee } from "./referee.js";
import { HOUR, type HostState, MINUTE, SECOND, spec, type World } from "./world.js";

export type Game = {
  world: World;
  referee: Referee;
  dice: ReturnType<typeof createDice>;
  serial: number;
  /** Notes a situation that the test is meant to reach. */
  reach(situation: string): void;
};

const HOSTS = ["a.test", "b.test", "c.test", "d.test"];
const OWNERS = ["ann", "bob"];
const PLAIN_TASKS = ["charge", "notify"];
const TASKS = ["read", "write"];
const MOST_ITEMS = 9;
const MOST_OPEN_STEPS = 16;

const hooks = intake.createItemHooks({ item: ({ itemId, owner }) => ({ id: itemId, owner }) });
const maybe = ({ dice }: Game, probability: number, make) => (dice.chance(probability) ? make() : undefined);
const isCrowded = ({ referee }: Game) => referee.state.steps.filter(({ isOpen }) => isOpen).length >= MOST_OPEN_STEPS;
const isFull = (game: Game) => game.referee.state.items.length >= MOST_ITEMS || isCrowded(game);

function anySpec(game: Game, { withFallback = true } = {}) {
  const { dice } = game;
  return spec(dice.pick(TASKS), {
    policy: { maxAttempts: dice.pick([1, 2, 3, 3]), keepInput: !dice.chance(0.1), patience: 1200 },
    host: maybe(game, 0.7, () => dice.pick(HOSTS)),
    fallback: withFallback ? maybe(game, 0.25, () => anySpec(game, { withFallback: false })) : undefined,
    triggerOptions: maybe(game, 0.12, () => dice.pick([{ delay: "40s" }, { delay: "10m" }, { region: "mars" }])),
  });
}

/** An action on an item, which most of the time has the status that suits it. */
const onItem = (status: string | undefined, act) => async (game: Game) => {
  const { items } = game.referee.state;
  const item = game.dice.pick(
    game.dice.chance(0.8) ? items.filter((one) => one.status === (status ?? one.status)) : items,
  );
  if (item) await act(game, item);
};

const onWorkingRun = (act) => async (game: Game) => {
  const run = game.dice.pick(game.world.working);
  if (run) await act(game, run);
  else await startRun(game);
};

export async function startRun(game: Game, run = game.dice.pick(game.world.ready)) {
  if (!run) return;
  const { referee, world } = game;
  const step = referee.step(idsOf(run).stepId);
  if (run.outside) referee.mayReopen.add(run.payload.itemId);
  const isAwaited = referee.state.steps.some(({ runId, isOpen }) => isOpen && run.outside?.awaitedBy?.includes(runId));
  const hasStep = await world.start(run);
  if (isAwaited) {
    referee.expect(!hasStep, "a run that a step awaits gets no step", run.id);
    return game.reach("a run is awaited");
  }
  if (!hasStep) return game.reach(step?.isOpen ? "a run is turned away" : "a run comes too late");
  referee.checkStart(run, step);
  referee.keep(run.task, JSON.stringify(run.payload));
  if (run.outside) game.reach(run.outside.parentRunId ? "a run's child is enrolled" : "a run is enrolled");
}

async function trigger(
  game: Game,
  itemId: string,
  { restart = false, tx = undefined, draft = game.dice.below(2) } = {},
) {
  const { dice, referee } = game;
  const item = referee.item(itemId);
  const task = dice.pick(PLAIN_TASKS);
  const owner = item && !dice.chance(0.05) ? item.owner : dice.pick(OWNERS);
  const payload = { itemId, owner, draft };
  const background = Boolean(item) && !restart && dice.chance(0.15);
  const options = {
    ...{ background, restart, tx, bulk: dice.chance(0.2), host: maybe(game, 0.3, () => dice.pick(HOSTS)) },
    delay: maybe(game, 0.15, () => "2m"),
    fallback: maybe(game, 0.2, () => anySpec(game, { withFallback: false })),
  };
  const isClaimed = referee.claims.has(itemId);
  const isOfItsWork = referee.state.steps.some(
    (step) => step.itemId === itemId && step.task === task && step.role === "foreground",
  );
  if (!background && (restart || isClaimed || (item?.status === "failed" && isOfItsWork)))
    referee.mayReopen.add(itemId);

  const isRefused = await hooks.trigger(task, payload, options).then(
    () => false,
    (error) => /another owner/.test(error.message) || Promise.reject(error),
  );
  referee.expect(!item || isRefused === (owner !== item.owner), "a trigger is for its item's owner", { item, owner });
  if (isRefused) return game.reach("a trigger is refused");
  const isForeground = !background && (restart || isClaimed || item?.status === "processing");
  referee.promises.push({ itemId, task, payload: JSON.stringify(payload), isForeground, mayReopen: !background });
  game.reach(`a trigger meets an item that is ${isClaimed ? "claimed" : (item?.status ?? "new")}`);
}

async function claimRow({ world, referee }: Game, id: string, db = intake.database()) {
  if (!referee.state.rows.some((row) => row.id === id) || referee.item(id).status === "processing") return;
  referee.claims.set(id, world.clock.now);
  await db.execute(sql`update orders set status = 'processing' where id = ${id}`);
}

const USERS = {
  async save(game: Game) {
    if (isFull(game)) return;
    const bulk = game.dice.chance(0.6);
    const one = () => ({ id: `item${game.serial++}`, owner: game.dice.pick(OWNERS), step: anySpec(game) });
    await intake.startItems(Array.from({ length: bulk ? 4 : 1 }, one), { bulk });
  },
  async addRowAndTrigger(game: Game) {
    if (isFull(game)) return;
    const id = `order${game.serial++}`;
    await intake.database().transaction(async (tx) => {
      await tx.execute(sql`insert into orders values (${id}, 'processing')`);
      await trigger(game, id, { tx });
    });
    await intake.dispatch();
  },
  trigger: onItem(undefined, (game, { id }) => isCrowded(game) || trigger(game, id)),
  triggerToRestart: onItem(undefined, (game, { id }) => isCrowded(game) || trigger(game, id, { restart: true })),
  /** A batch adds work to a processing item and starts a new one, unless one of its triggers is refused. */
  batchTrigger: onItem("processing", async (game, { id, owner, status }) => {
    const { dice, referee } = game;
    if (isFull(game) || status !== "processing") return;
    const task = dice.pick(PLAIN_TASKS);
    const isRefused = dice.chance(0.2);
    const fresh = `item${game.serial++}`;
    const payloads = [
      { itemId: fresh, owner },
      ...[0, 1].map((draft) => ({ itemId: id, owner: isRefused ? "eve" : owner, draft })),
    ];
    const options = { bulk: dice.chance(0.3) };
    await hooks
      .batchTrigger(
        task,
        payloads.map((payload) => ({ payload, options })),
      )
      .catch((error) => (isRefused && /another owner/.test(error.message)) || Promise.reject(error));
    referee.expect(isRefused === !(await intake.getItem(fresh)), "a batch is accepted whole or not at all", fresh);
    for (const payload of isRefused ? [] : payloads)
      referee.promises.push({ itemId: payload.itemId, task, payload: JSON.stringify(payload), isForeground: true });
    game.reach("a batch is triggered");
  }),
  claimRow: onItem("completed", (game, { id }) => claimRow(game, id)),
  claimRowAndTrigger: onItem("completed", async (game, { id }) => {
    await claimRow(game, id);
    await trigger(game, id);
  }),
  /** A row from before the ledger, which failed or was left unfinished. */
  async addOldRow(game: Game) {
    if (isFull(game)) return;
    const id = `old${game.serial++}`;
    const status = game.dice.pick(["failed", "processing"]);
    await game.world.sql("insert into orders values ($1, $2, '2030-01-01')", [id, status]);
    if (status !== "failed") return;
    if (game.dice.chance(0.5))
      return game.referee.expect(await intake.claimFailedRetry(id), "4: an old row can be retried", id);
    await hooks.trigger("notify", { itemId: id });
    game.referee.expect((await intake.getItem(id)).status === "failed", "1: an old row's failure stands", id);
  },
  retryTwiceAtOnce: onItem("failed", async (game, { id, status }) => {
    game.referee.mayReopen.add(id);
    // A Retry that the engine refuses outright has failed again before the other arrives.
    const retry = () => intake.database().transaction((tx) => intake.claimFailedRetry(id, { step: spec("read"), tx }));
    const winners = (await Promise.all([retry(), retry()])).filter(Boolean).length;
    game.referee.expect(winners === Number(status === "failed"), "4: one claim", { id, winners });
    await intake.dispatch();
    if (winners) game.reach("a Retry wins");
  }),
  async requeue({ referee }: Game) {
    for (const { id, status } of referee.state.items) if (status === "failed") referee.mayReopen.add(id);
    await intake.requeue({});
  },
  cancel: onItem("processing", async ({ referee }, { id, status }) => {
    referee.cancelled.add(id);
    if (status === "processing") referee.release(id);
    await intake.cancelItem(id);
  }),
  restart: onItem(undefined, async (game, { id }) => {
    game.referee.mayReopen.add(id);
    game.referee.release(id);
    await intake.restartItem(id, { step: anySpec(game) });
  }),
  reprocess: onItem("completed", (game, { id }) => intake.reprocessItem(id, { step: anySpec(game) })),
  startBackgroundStep: onItem(undefined, (game, { id }) => intake.startBackgroundStep(id, anySpec(game))),
  expedite: onItem("processing", (_, { id }) => intake.expediteItem(id)),
  dismiss: onItem("failed", (_, { id }) => intake.dismissItem(id)),
  remove: onItem("completed", async (game, { id }) => {
    const { referee, world } = game;
    referee.release(id);
    if (!referee.state.rows.some((row) => row.id === id)) return intake.deleteItem(id);
    referee.claims.delete(id);
    await world.sql("delete from orders where id = $1", [id]);
    referee.expect(!(await intake.getItem(id)), "a row takes its item with it", id);
    // The application has told nobody, and the item's runs are cancelled by whoever dispatches next.
    await intake.dispatch();
    game.reach("a row is deleted");
  }),
  deleteRowAndTrigger: onItem(undefined, async (game, { id }) => {
    const { referee } = game;
    if (isCrowded(game) || !referee.state.rows.some((row) => row.id === id)) return;
    referee.claims.delete(id);
    referee.deletedRows.add(id);
    const payload = { itemId: id, draft: `clean-up ${game.serial++}` };
    await intake.database().transaction(async (tx) => {
      await tx.execute(sql`delete from orders where id = ${id}`);
      await hooks.trigger("notify", payload, { background: true, tx });
    });
    referee.promises.push({ itemId: id, task: "notify", payload: JSON.stringify(payload), isForeground: false });
    await intake.dispatch();
  }),
};

const OPERATORS = {
  async pause({ dice, referee, world }: Game) {
    const task = dice.pick([...TASKS, ...PLAIN_TASKS]);
    referee.paused.add(task);
    // Anything but false pauses.
    const record = `{"paused": ${dice.pick(["true", '"no"'])}}`;
    await world.sql(
      "insert into intake.settings values ($1, $2::text::jsonb) on conflict (scope) do update set value = excluded.value",
      [task, record],
    );
  },
  async resume({ referee }: Game) {
    const [task] = referee.paused;
    referee.paused.delete(task);
    if (task) await intake.setSettings(task, {});
  },
  async endHold(game: Game) {
    const { dependency } = game.dice.pick(game.referee.state.held) ?? {};
    game.referee.noteWish();
    const end = game.dice.pick([intake.tryHeldNow, intake.giveUpHold]);
    if (dependency && (await end(dependency)))
      game.reach(`${end.name} on ${dependency === "*" ? "the connection" : "a host"}`);
  },
  async sweep({ referee, world }: Game) {
    await intake.sweep();
    await referee.check();
    if (!world.losesNextReply) referee.checkRows();
  },
  cancelOnEngine({ dice, world, referee }: Game) {
    const run = dice.pick(world.engine.alive.filter((one) => !isWakeUp(one)));
    if (!run) return;
    referee.cancelled.add(idsOf(run).itemId);
    world.engine.end(run, "CANCELED", { message: "Canceled by user" });
  },
  /** Someone calls the SDK's own `tasks.trigger`, from outside or from a run of the item. */
  triggerPastTheLedger: onItem(undefined, ({ dice, world }, { id }) => {
    const parent = dice.pick([
      undefined,
      ...[...world.engine.runs.values()].filter((run) => run.attempts > 0 && idsOf(run).itemId === id).slice(-1),
    ]);
    world.engine.add(
      dice.pick(PLAIN_TASKS),
      { itemId: id, draft: "outside" },
      { outside: { parentRunId: parent?.id } },
    );
  }),
};

const RUNS = {
  start: (game: Game) => startRun(game),
  work: onWorkingRun((game, run) => {
    const outcome = isCrowded(game)
      ? {}
      : { next: maybe(game, 0.15, () => anySpec(game)), background: maybe(game, 0.05, () => [anySpec(game)]) };
    return game.world.work(run, outcome);
  }),
  addChildren: onWorkingRun(async (game, run) => {
    const child = (key) => ({ key, step: anySpec(game), onFailure: game.dice.pick(["ignore", "fail_parent"]) });
    if (!isCrowded(game)) await run.attempt.record({ children: ["a", "b"].map(child) });
  }),
  restartFromBackground: onItem(undefined, async (game, { id }) => {
    const { world, referee } = game;
    if (isCrowded(game)) return;
    await intake.startBackgroundStep(id, spec("write"));
    await referee.check();
    const run = world.ready.find((one) => one.payload.stepId === referee.state.steps.at(-1).id);
    if (run) await startRun(game, run);
    await referee.check();
    if (!run?.attempt) return;
    await world.inside(run, () => trigger(game, id, { restart: true, draft: 2 + game.serial++ }));
    game.reach("background work restarts its item");
  }),
  /** A run at work triggers a task of its item with `triggerAndWait` or `triggerAndSubscribe`. */
  awaitChild: onWorkingRun(async (game, parent) => {
    const outside = { parentRunId: parent.id, awaitedBy: [parent.id] };
    const run = game.world.engine.add("notify", { itemId: idsOf(parent).itemId, draft: "awaited" }, { outside });
    if (game.dice.chance(0.7)) await startRun(game, run);
  }),
  /** `undefined` is a rejection with no error. */
  throw: onWorkingRun(({ dice, world }, run) =>
    world.throw(
      run,
      dice.pick([new Error("A bug."), undefined, new intake.StepError("declined", "No.", { permanent: true })]),
    ),
  ),
  /** Its process ends with no hook. The engine starts the next attempt of an exit, and of nothing else. */
  die: onWorkingRun((game, run) => {
    const [status, code] = game.dice.pick([
      ["CRASHED", "TASK_PROCESS_OOM_KILLED"],
      ["TIMED_OUT", "MAX_DURATION_EXCEEDED"],
      [],
    ]);
    if (!status && run.attempts < run.maxAttempts) run.attempt = undefined;
    else
      game.world.engine.end(run, status ?? "CRASHED", {
        message: `trigger.dev internal error (${code ?? "TASK_PROCESS_EXITED_WITH_NON_ZERO_CODE"})`,
      });
    game.reach("a run dies");
  }),
  expire({ dice, world }: Game) {
    const run = dice.pick(world.ready.filter(({ attempts }) => attempts === 0));
    if (run) world.engine.end(run, "EXPIRED");
  },
  /** An attempt whose run is over on the engine still has its process, and finishes. */
  async finishAsZombie(game: Game) {
    const run = game.dice.pick([...game.world.engine.runs.values()].filter((one) => one.attempt && !isAlive(one)));
    if (!run) return;
    const step = game.referee.step(run.attempt.step.id);
    const holds = step?.state === "running" && step.runId === run.id && step.attempts === run.attempt.step.attempts;
    const isWritten = await game.world.succeed(run);
    game.referee.expect(isWritten === holds || (step?.runId === run.id && !step.isOpen), "5: only the holder writes", {
      step,
      isWritten,
    });
    if (!holds) game.reach("a zombie is refused");
  },
  /** A run that the engine had lost sight of turns up after all. */
  async resurrect(game: Game) {
    const run = game.dice.pick(
      [...game.world.engine.runs.values()].filter(
        (one) => one.status === "FORGOTTEN" && one.attempts === 0 && !isWakeUp(one),
      ),
    );
    if (!run || run.readyAt > game.world.clock.now) return;
    run.status = "QUEUED";
    await startRun(game, run);
  },
  /** The same, just after its step has been sent back, and before the engine has taken the new dispatch. */
  async turnUpLate(game: Game) {
    const { dice, world, referee } = game;
    const run = dice.pick(world.ready.filter(({ attempts, outside }) => attempts === 0 && !outside));
    if (!run) return;
    run.status = "FORGOTTEN";
    await world.sql("update intake.dispatches set created_at = created_at - interval '1 minute' where id = $1", [
      idsOf(run).dispatchId,
    ]);
    world.engine.refusesTriggers = true;
    await intake.sweep().finally(() => Object.assign(world.engine, { refusesTriggers: false }));
    await referee.check();
    if (run.status !== "FORGOTTEN") return;
    run.status = "QUEUED";
    await startRun(game, run);
  },
  /** The engine is quick, and runs whatever it is given, with no time between. */
  async rush(game: Game) {
    for (let count = 0; count < 10; count++) {
      const run = game.world.ready[0];
      if (!run) return;
      await startRun(game, run);
      await game.referee.check();
      if (run.attempt) await game.world.work(run);
      await game.referee.check();
    }
  },
};

const WEATHER = {
  passTime: ({ dice, world }: Game) =>
    world.passUntilWakeUp(dice.pick([SECOND, 5 * SECOND, 30 * SECOND, MINUTE, HOUR])),
  changeHost({ dice, world, referee }: Game) {
    referee.noteWish();
    world.hosts.set(dice.pick(HOSTS), dice.pick<HostState>(["up", "up", "503", "503", "503", "429", "404", "silent"]));
  },
  changeConnection({ dice, world }: Game) {
    world.isOffline = dice.chance(0.4);
  },
  changeEngine({ dice, world, referee }: Game) {
    world.engine.api = dice.pick(["up", "up", "up", "down", "losing replies"]);
    referee.engineUpSince = world.clock.now;
  },
  loseEngine({ world, reach }: Game) {
    world.engine.forgetEverything();
    world.mayHaveLostWakeUp = true;
    reach("the engine is lost");
  },
  backUp: ({ referee }: Game) => referee.backUp(),
  async rollBack({ referee, reach }: Game) {
    if (await referee.rollBack()) reach("the database is rolled back");
  },
  /** The hourly schedule. */
  async reap({ world }: Game) {
    if (world.engine.api !== "up") return;
    await world.sql("update intake.ledger set wake_up_at = null where $1", [world.mayHaveLostWakeUp]);
    world.mayHaveLostWakeUp = false;
    await intake.sweep();
  },
};

const FAULTS = {
  dieAfterCommit: (game: Game) =>
    game.world.andThenDie(() => ACTIONS[game.dice.pick(["save", "trigger", "cancel", "work"])](game)),
  async loseReply(game: Game) {
    const name = game.dice.pick(["save", "cancel", "start", "work", "throw", "sweep", "passTime"]);
    game.world.losesNextReply = true;
    try {
      await ACTIONS[name](game);
    } catch (error) {
      if (!(error instanceof InjectedFault)) throw error;
    }
    if (!game.world.losesNextReply) game.reach("a reply of the database is lost");
    game.world.losesNextReply = false;
  },
};

export const ACTIONS = { ...USERS, ...OPERATORS, ...RUNS, ...WEATHER, ...FAULTS };

export const WEIGHTS: Record<keyof typeof ACTIONS, number> = {
  ...{
    save: 12,
    addRowAndTrigger: 6,
    trigger: 14,
    triggerToRestart: 3,
    batchTrigger: 4,
    claimRow: 3,
    claimRowAndTrigger: 4,
    addOldRow: 1,
  },
  ...{
    retryTwiceAtOnce: 6,
    requeue: 2,
    cancel: 3,
    restart: 2,
    reprocess: 2,
    startBackgroundStep: 1,
    expedite: 1,
    dismiss: 1,
    remove: 8,
    deleteRowAndTrigger: 1,
  },
  ...{ pause: 2, resume: 5, endHold: 3, sweep: 2, cancelOnEngine: 2, triggerPastTheLedger: 4 },
  ...{
    start: 50,
    work: 70,
    addChildren: 5,
    restartFromBackground: 2,
    awaitChild: 2,
    throw: 8,
    die: 5,
    expire: 2,
    finishAsZombie: 4,
    resurrect: 3,
    turnUpLate: 2,
    rush: 3,
  },
  ...{
    passTime: 36,
    changeHost: 12,
    changeConnection: 3,
    changeEngine: 4,
    loseEngine: 1,
    backUp: 1,
    rollBack: 1,
    reap: 4,
  },
  ...{ dieAfterCommit: 2, loseReply: 1 },
};
