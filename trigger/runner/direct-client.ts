import { createJsonErrorObject, stringifyIO } from "@trigger.dev/core/v3";
import type { EngineClient } from "../library/engine/engine.js";
import type { Engine } from "./engine.js";

/**
 * The engine for the process that it runs in. Through the SDK and HTTP, a call to itself would cost that process more
 * than all else that it does for a step.
 */
export function createDirectClient(engine: Engine): EngineClient {
  return {
    tasks: {
      async trigger(taskId, payload, { queue, ...options }) {
        return engine.trigger({
          taskId,
          payload: await stringifyIO(payload),
          options: { ...options, queue: queue ? { name: queue } : undefined },
        });
      },
    },
    runs: {
      async retrieve(runId) {
        const { status, error, metadata } = engine.find(runId);
        return { status, error: error && createJsonErrorObject(error), metadata };
      },
      cancel: async (runId) => engine.cancel(engine.find(runId, "Resource not found")),
    },
  };
}
