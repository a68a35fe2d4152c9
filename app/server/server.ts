import { getRequestListener } from "@hono/node-server";
import { fillTagKeys } from "../../db/content/taggings.js";
import { database, log } from "../../trigger/index.js";
import { ownObservers } from "../../trigger/server.js";
import { rekeyLinks } from "../contract/link-key.js";
import { createApp } from "./api/app.js";
import type { Config } from "./config.js";
import { Idleness } from "./idleness.js";
import { listen } from "./listen.js";
import { type OnStop, openLedger } from "./open-ledger.js";
import { findProject, type Project } from "./project.js";
import { type Development, startEngine } from "./start-engine.js";
import { startUpkeep } from "./upkeep.js";

export type Server = {
  url: string;
  project: Project;
  /** Stops every part, and gives back the attempts that were running. */
  stop(): Promise<void>;
};

/** Starts the database, the engine and the API. `onFatal` hears of anything after which the server must not go on. */
export async function startServer(
  config: Config,
  onFatal: (error: Error) => void,
  development?: Development,
): Promise<Server> {
  const stops: (() => unknown)[] = [];
  const onStop: OnStop = (stop) => stops.unshift(stop);
  async function stop(): Promise<void> {
    for (const stopPart of stops.splice(0)) {
      await Promise.resolve()
        .then(stopPart)
        .catch((err: unknown) => log.warn({ err }, "A part of Intake did not stop cleanly."));
    }
  }

  const listener = await listen(config.host, config.port);
  try {
    const { databaseUrl, watch } = await openLedger(config, onStop);
    const project = await startEngine({
      config,
      project: findProject(process.cwd()),
      databaseUrl,
      onStop,
      onFatal,
      development,
    });
    await rekeyLinks();
    await fillTagKeys(database());
    // Nothing tells the embedded runner of the steps that an application starts. Nor do an application's own tasks know
    // of this server's webhook, whose events only the server can deliver.
    const isNeeded = !config.triggerDev || (!project.hasOwnTasks && ownObservers().includes("webhook"));
    const idleness = new Idleness(!isNeeded);
    onStop(startUpkeep(config, idleness));
    onStop(listener.close);
    const answer = getRequestListener(createApp(config, project, watch).fetch);
    listener.answerWith((request, response) => {
      // Whatever steps the request has started are in the ledger by the time that it is answered.
      if (request.url?.startsWith("/api/")) response.once("close", () => idleness.stayAwake());
      return answer(request, response);
    });
    return { url: listener.url, project, stop };
  } catch (error) {
    await Promise.all([listener.close(), stop()]);
    throw error;
  }
}
