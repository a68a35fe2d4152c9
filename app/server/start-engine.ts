import { holdRunnerLock } from "../../db/connection/runner-lock.js";
import { log, migrate } from "../../trigger/index.js";
import { type Runner, startRunner } from "../../trigger/runner/runner.js";
import {
  checkRun,
  dispatchAfterCommit,
  followUp,
  OBSERVER_TASK_PREFIX,
  setEngine,
  setWatched,
  takeBackSteps,
} from "../../trigger/server.js";
import { STEPS } from "../../trigger/tasks/steps.js";
import type { Config } from "./config.js";
import type { OnStop } from "./open-ledger.js";
import type { Project } from "./project.js";

/** What `intake dev` adds to the embedded runner. */
export type Development = {
  address: { port: number; secretKey: string };
  /** Called once the runner is up. Resolves to the function that undoes what it did. */
  attach(runner: Runner, configFile: string): Promise<() => unknown>;
};

export type Startup = {
  development?: Development;
  config: Config;
  project: Project;
  databaseUrl: string;
  onStop: OnStop;
  onFatal: (error: Error) => void;
};

const SECOND_RUNNER =
  "Another Intake is already running its embedded runner on this database, and there can be only one. " +
  "Stop it, or use Trigger.dev to run several servers.";

/** Migrates the database and gives this process its engine. Returns the project with what the engine knows of its tasks. */
export async function startEngine(startup: Startup): Promise<Project> {
  const { config, project } = startup;
  if (!config.triggerDev) return startEmbeddedRunner(startup);
  await migrate();
  setEngine(config.triggerDev);
  return { ...project, taskIds: project.hasOwnTasks ? STEPS.map(({ id }) => id) : undefined };
}

async function startEmbeddedRunner(startup: Startup): Promise<Project> {
  const { config, project, databaseUrl, onStop, onFatal, development } = startup;
  // The embedded database has a lock of its own, on its folder.
  if (config.databaseUrl) {
    const release = await holdRunnerLock(databaseUrl, () => onFatal(new Error(SECOND_RUNNER)));
    if (!release) throw new Error(SECOND_RUNNER);
    onStop(release);
  }
  await migrate();
  await takeBackSteps({ cleanShutdown: false });
  await setWatched(true);

  const runner = await startRunner({
    configFile: project.configFile,
    workers: config.workers,
    // Intake's own tasks lie in its package, and the paths in its variables are relative to where it was started.
    cwd: project.hasOwnTasks ? process.cwd() : undefined,
    ...(development && { address: development.address, environment: "DEVELOPMENT" }),
    // The runner fits runs to this machine by itself, so the limits for deployed workers are lifted.
    env: { DATABASE_URL: databaseUrl, INTAKE_WORKER_MEMORY_GB: "10000" },
    // If this fails, the next sweep does it.
    onRunEnded: ({ id, status }) => (status === "COMPLETED" ? undefined : checkRun(id)),
    server: { followUp: project.hasOwnTasks ? followUp : dispatchAfterCommit, hasSameObservers: project.hasOwnTasks },
    onProblem: (message, err) => log.warn({ err }, message),
  });
  setEngine(runner, runner.client);
  onStop(async () => {
    setEngine(null);
    await runner.stop();
    await takeBackSteps({ cleanShutdown: true });
  });
  if (!project.hasOwnTasks) for (const warning of runner.bundle().warnings) log.warn(warning);
  if (development) onStop(await development.attach(runner, project.configFile));
  return {
    ...project,
    // A reload changes them.
    get taskIds() {
      return runner.tasks
        .filter(({ id, triggerSource }) => triggerSource !== "schedule" && !id.startsWith(OBSERVER_TASK_PREFIX))
        .map(({ id }) => id);
    },
  };
}
