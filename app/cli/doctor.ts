import type { z } from "zod";
import type { serverSchema, statsSchema } from "../server/api/operating-routes.js";
import { type Config, readConfig } from "../server/config.js";
import { databaseIdOf } from "../server/database-id.js";
import type { Overview } from "../server/settings-overview.js";
import { Client, type Globals, NotRunning } from "./client.js";
import { EXIT, noteFailure } from "./exit.js";
import {
  type Finding,
  findingsOf,
  judgeDisk,
  judgeEngine,
  judgeObservers,
  judgeReaper,
  judgeSettings,
} from "./findings.js";
import { type Line, report, styled } from "./terminal.js";
import { counted, rightsOf } from "./wording.js";

type Stats = z.infer<typeof statsSchema>;

const STYLES = { ok: "green", warning: "yellow", problem: "red" } as const;

const variables = findingsOf("variables");
const server = findingsOf("server");
const database = findingsOf("database");

export async function doctor(options: Globals): Promise<void> {
  const findings = await examine(options);
  const isWell = findings.every(({ level }) => level !== "problem");
  if (!isWell) noteFailure();
  await report(options, { ok: isWell, findings }, findings.flatMap(linesOf));
}

function linesOf({ check, level, message, remedy }: Finding): Line[] {
  const line = [styled(STYLES[level], level.padEnd(9)), styled("bold", check.padEnd(11)), message];
  return remedy ? [line, " ".repeat(20) + remedy] : [line];
}

/** Examines the database that this folder's variables name: through its server, if one answers. */
async function examine(options: Globals): Promise<Finding[]> {
  const findings: Finding[] = [];
  let config: Config | undefined;
  try {
    const client = new Client(options);
    if (!client.isNamed) config = checkVariables(findings);
    findings.push(...(await examineServer(client, config)));
  } catch (error) {
    // On Trigger.dev, the tasks go on without a server.
    const say = error instanceof NotRunning && config?.triggerDev ? server.warning : server.problem;
    findings.push(say((error as Error).message));
    if (!config) return findings;
    const { examineDatabase } = await import("./examine-database.js");
    findings.push(...(await examineDatabase(config)));
  }
  return findings;
}

function checkVariables(findings: Finding[]): Config | undefined {
  try {
    const config = readConfig();
    findings.push(variables.ok("All are valid."));
    return config;
  } catch (error) {
    const remedy = "Correct it in .env or the environment. .env.example explains each variable.";
    findings.push(...(error as Error).message.split("\n").map((message) => variables.problem(message, remedy)));
    return undefined;
  }
}

async function examineServer(client: Client, config: Config | undefined): Promise<Finding[]> {
  const { version, databaseId, caller } = await client.get<z.infer<typeof serverSchema>>("/api/server");
  if (!caller.isOperator) {
    return [
      server.ok(`Intake ${version} answers at ${client.origin}. The token "${caller.name}" ${rightsOf(caller)}.`),
      server.warning("The other checks are the operator's.", "To make them, set INTAKE_TOKEN to the server's own."),
    ];
  }
  if (config && databaseId !== databaseIdOf(config)) {
    throw new NotRunning(
      EXIT.noServer,
      `The Intake at ${client.origin} has another database than the variables here name, so it is left out. ` +
        `To examine it, add --url ${client.origin}.`,
    );
  }
  const { processing, completed, failed, engine: health } = await client.get<Stats>("/api/stats");
  const { scopes } = await client.get<Overview>("/api/settings");
  return [
    server.ok(`Intake ${version} answers at ${client.origin}.`),
    database.ok(
      `It has ${counted(processing + completed + failed, "item")}: ${processing} processing, ${failed} failed.`,
    ),
    ...judgeDisk(health),
    ...judgeEngine(health, true),
    ...judgeReaper(health, true),
    ...(await judgeObservers(health, async () => (await client.get<Stats>("/api/stats")).engine)),
    ...judgeSettings(health, scopes),
  ];
}
