import { inspect } from "node:util";
import { type logger, type TriggerConfig, taskContext } from "@trigger.dev/core/v3";
import type { TriggerTracer } from "@trigger.dev/core/v3/tracer";
import { logLevels } from "@trigger.dev/core/v3/workers";

type TaskLogger = Parameters<typeof logger.setGlobalTaskLogger>[0];

/** The SDK's `logger`, as one line a call on the runner's own output. */
export function consoleLogger(tracer: TriggerTracer, threshold: TriggerConfig["logLevel"] = "info"): TaskLogger {
  const lowest = logLevels.indexOf(threshold === "log" ? "info" : threshold);
  const at = (level: "debug" | "info" | "warn" | "error") => (message: string, properties?: object) => {
    if (logLevels.indexOf(level) > lowest) return;
    const { ctx } = taskContext;
    const source = ctx && `[${ctx.task.id} ${ctx.run.id}]`;
    const details = properties && inspect(properties, { breakLength: Infinity, compact: true, depth: 5 });
    console[level]([level.toUpperCase(), source, message, details].filter(Boolean).join(" "));
  };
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
