import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { work } from "../project/steps.js";

const forever = () => new Promise(() => {});

/**
 * Lets a test write a task's `run` in place. The script gets the step's fields, and each method of project/moves.ts,
 * which the real worker then carries out. After a move that throws or kills, the script goes no further.
 */
export async function startDirector() {
  const scripts = new Map();
  const errors = [];

  const server = createServer({ noDelay: true }, async (socket) => {
    const lines = createInterface(socket)
      .on("error", () => {})
      [Symbol.asyncIterator]();
    const hear = () => lines.next().then(({ done, value }) => (done ? forever() : JSON.parse(value)), forever);
    const move =
      (name) =>
      async (...args) => {
        socket.write(`${JSON.stringify([name, ...args])}\n`);
        return (await hear()).answer;
      };
    socket.on("error", () => {});
    const step = await hear();
    try {
      await scripts.get(step.input.script)(
        new Proxy(step, { get: (_, name) => (name in step ? step[name] : move(name)) }),
      );
    } catch (error) {
      errors.push(error);
    }
    socket.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    port: server.address().port,
    errors,
    /** A step whose every attempt follows `script`. */
    step(script = () => {}, { task = work, input = {}, ...options } = {}) {
      const id = randomUUID();
      scripts.set(id, script);
      return task.with({ ...input, script: id }, options);
    },
    close: () => server.close(),
  };
}

/** A place where a script stops until the test opens it. */
export function gate() {
  const arrivals = [];
  let open = () => {};
  let arrive = (_step) => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  const reached = new Promise((resolve) => {
    arrive = resolve;
  });
  function wait({ id, itemId, attempt, run }) {
    arrivals.push(id);
    arrive({ id, itemId, attempt, runId: run.id });
    return opened;
  }
  return { wait, reached, arrivals, open };
}
