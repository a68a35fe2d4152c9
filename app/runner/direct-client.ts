import { ApiError, createJsonErrorObject } from "@trigger.dev/core/v3";
import type { EngineClient } from "../../trigger/lifecycle/engine.js";
import type { Engine } from "./engine.js";
import type { Run } from "./run.js";

/**
 * The engine for the process that it runs in. Through the SDK and HTTP, a call to itself would cost that process more
 * than all else that it does for a step.
 */
export function createDirectClient(engine: Engine): EngineClient {
  function find(runId: string): Run {
    const run = engine.runs.get(runId);
    if (!run) throw ApiError.generate(404, undefined, "Not found", {});
    return run;
  }

  return {
    tasks: {
      async trigger(taskId, payload, options) {
        return engine.trigger({
          taskId,
          payload: { data: JSON.stringify(payload), dataType: "application/json" },
          options,
        });
      },
    },
    runs: {
      async retrieve(runId) {
        const { status, error } = find(runId);
        return { status, error: error && createJsonErrorObject(error) };
      },
      cancel: async (runId) => engine.cancel(find(runId)),
    },
  };
}
