import { format, inspect } from "node:util";
import type { logger, TaskRunContext, TriggerConfig } from "@trigger.dev/core/v3";
import type { TriggerTracer } from "@trigger.dev/core/v3/tracer";
import { logLevels } from "@trigger.dev/core/v3/workers";
import type { LogEntry } from "../protocol.js";
import { cover } from "./cover.js";
import { currentExecution } from "./registry.js";

type TaskLogger = Parameters<typeof logger.setGlobalTaskLogger>[0];

const LEVEL_OF = { debug: "debug", log: "info", info: "info", warn: "warn", error: "error" } as const;

/** A line that is on its way through `console` has been recorded already. */
let isPrinting = false;

function recordAndPrint(entry: Omit<LogEntry, "attempt">, print: () => void): void {
  const wasPrinting = isPrinting;
  if (!wasPrinting) currentExecution()?.record(entry);
  isPrinting = true;
  try {
    print();
  } finally {
    isPrinting = wasPrinting;
  }
}

/** A copy that can go between processes, and that stays as it is when the task changes the original. */
export function asPlainData(properties: Record<string, unknown>): Record<string, unknown> {
  const plain = (_key: string, value: unknown) => {
    if (value instanceof Error) return { ...value, name: value.name, message: value.message };
    return typeof value === "bigint" ? String(value) : value;
  };
  try {
    return JSON.parse(JSON.stringify(properties, plain));
  } catch {
    // They refer to themselves.
    return Object.fromEntries(Object.entries(properties).map(([name, value]) => [name, inspect(value)]));
  }
}

/** Makes what a run writes to `console` a part of its logs, as on Trigger.dev. */
export function recordConsole(): void {
  for (const [method, level] of Object.entries(LEVEL_OF)) {
    cover(console, method as keyof typeof LEVEL_OF, {
      apply(print, self, values) {
        if (!currentExecution()) return Reflect.apply(print, self, values);
        recordAndPrint({ level, message: format(...values) }, () => Reflect.apply(print, self, values));
      },
    });
  }
}

/** The SDK's `logger`, as one line a call on the runner's own output. */
export function consoleLogger(
  ctx: TaskRunContext,
  tracer: TriggerTracer,
  threshold: TriggerConfig["logLevel"] = "info",
): TaskLogger {
  const lowest = logLevels.indexOf(threshold === "log" ? "info" : threshold);
  const at = (level: LogEntry["level"]) => (message: string, properties?: Record<string, unknown>) =>
    recordAndPrint({ level, message, ...(properties && { properties }) }, () => {
      if (logLevels.indexOf(level) > lowest) return;
      const details = properties && inspect(properties, { breakLength: Infinity, compact: true, depth: 5 });
      console[level](
        [level.toUpperCase(), `[${ctx.task.id} ${ctx.run.id}]`, message, details].filter(Boolean).join(" "),
      );
    });
  return {
    debug: at("debug"),
    log: at("info"),
    info: at("info"),
    warn: at("warn"),
    error: at("error"),
    trace: (name, work, options) => tracer.startActiveSpan(name, work, options),
    startSpan: (name, options) => tracer.startSpan(name, options),
  };
}
