import { appendFileSync } from "node:fs";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { TaskExecutor } from "@trigger.dev/core/v3/workers";
import { schemaTask } from "@trigger.dev/sdk";
import { z } from "zod";
import { createReaperTask, itemFailureHooks } from "../../../../../trigger/index.js";
import { movesOf } from "../moves.js";
import * as steps from "../steps.js";

console.log = console.error = (line) => appendFileSync(process.env.LOG_FILE, `${line}\n`);

/** Tells the test that an attempt has begun, and makes each move that it is told, until the test hangs up. */
async function follow(step, { ctx, signal }) {
  const socket = connect({ port: Number(process.env.DIRECTOR_PORT), host: "127.0.0.1", noDelay: true });
  const say = (message) => socket.write(`${JSON.stringify(message)}\n`);
  const moves = movesOf(step, signal);
  try {
    say({ ...step, run: ctx.run });
    for await (const line of createInterface(socket)) {
      const [move, ...args] = JSON.parse(line);
      if (move === "returnValue") return args[0] ?? { notJson: 1n };
      say({ answer: await moves[move](...args) });
    }
  } finally {
    socket.destroy();
  }
}

const task = (definition, options = {}) =>
  schemaTask({
    ...definition.task,
    ...itemFailureHooks,
    run: (_payload, params) => follow(definition.current(), params),
    ...options,
  });

for (const plain of [steps.work, steps.other, steps.once, steps.choosy, steps.patient, steps.retriesOffInDev])
  task(plain);
task(steps.keyed, { concurrency: { perKey: 1 } });
task(steps.neverPickedUp, { queue: { concurrencyLimit: 0 } });
task(steps.expiring, { ttl: "1s", queue: { concurrencyLimit: 0 } });
task(steps.wrongPayload, { schema: z.object({ invoiceId: z.string() }) });
task(steps.brokenHook, { catchError: () => Promise.reject(new Error("the hook is broken")) });

createReaperTask({ retentionDays: 30 });

// The embedded runner is always a production environment. This gives the executor what `trigger dev` would.
const { execute } = TaskExecutor.prototype;
TaskExecutor.prototype.execute = function (execution, ...rest) {
  if (execution.task.id === steps.retriesOffInDev.id) {
    execution.environment.type = "DEVELOPMENT";
    this._retries = { enabledInDev: false };
  }
  return execute.call(this, execution, ...rest);
};
