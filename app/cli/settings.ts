import { settingsSchema } from "../../db/ledger/settings.js";
import type { Overview } from "../server/settings-overview.js";
import { commaList } from "./arguments.js";
import { Client, type Globals } from "./client.js";
import { EXIT, ExitError } from "./exit.js";
import { type Line, report, styled } from "./terminal.js";

type Scope = Overview["scopes"][number];

const KEYS: string[] = settingsSchema.keyof().options;
const LISTS = ["retryOn", "observers"];
const SOURCES = { task: "set for this task", all: "set for all", code: "from the code" };

function linesOf({ scope, inForce, warnings }: Scope): Line[] {
  const values = Object.entries(inForce).map(([key, { value, source }]): Line => {
    const text = (String(value) || "(none)").padEnd(20);
    return [
      `  ${key.padEnd(13)}`,
      source === "code" ? text : styled("bold", text),
      styled("dim", ` ${SOURCES[source]}`),
    ];
  });
  return [styled("bold", scope), ...values, ...warnings.map((warning) => styled("yellow", `  ${warning}`))];
}

export async function showSettings(only: string | undefined, options: Globals): Promise<void> {
  const { scopes } = await new Client(options).get<Overview>("/api/settings");
  const shown = scopes.filter(({ scope }) => only === undefined || scope === only);
  if (shown.length === 0)
    throw new Error(
      `There is no task called "${only}". The scopes are: ${scopes.map(({ scope }) => scope).join(", ")}.`,
    );
  await report(options, { scopes: shown }, shown.flatMap((scope) => ["", ...linesOf(scope)]).slice(1));
}

function knownKey(key: string): string {
  if (KEYS.includes(key)) return key;
  throw new ExitError(EXIT.usage, `"${key}" is not a setting. The settings are: ${KEYS.join(", ")}.`);
}

/** What is not JSON is a word, which the server then judges. */
function readValue(key: string, text: string): unknown {
  if (LISTS.includes(key) && !text.startsWith("[")) return commaList(text);
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export function setSettings(scope: string, assignments: string[], options: Globals): Promise<void> {
  const changes = assignments.map((assignment) => {
    const [, key, text] = /^([^=]*)=(.*)$/s.exec(assignment) ?? [];
    if (key === undefined || text === undefined)
      throw new ExitError(EXIT.usage, `Write key=value, as in maxAttempts=5, and not "${assignment}".`);
    return [knownKey(key), readValue(key, text)];
  });
  return change(scope, Object.fromEntries(changes), options);
}

export function unsetSettings(scope: string, keys: string[], options: Globals): Promise<void> {
  return change(scope, Object.fromEntries(keys.map((key) => [knownKey(key), null])), options);
}

async function change(scope: string, changes: object, options: Globals): Promise<void> {
  await new Client(options).call("PATCH", `/api/settings/${encodeURIComponent(scope)}`, changes);
  await showSettings(scope, options);
}
