// The kit of the package `intake`, which can also build a project and run it in worker processes.
import { resolve } from "node:path";
import type { TestKit } from "./kit.js";
import { type FullPackage, startKit, type TestKitOptions } from "./start.js";

const FULL_PACKAGE: FullPackage = {
  async startProcesses(options) {
    const { startRunner } = await import("../runner/runner.js");
    const runner = await startRunner({ ...options, configFile: resolve(options.configFile) });
    for (const warning of runner.bundle().warnings) console.warn(warning);
    return runner;
  },
};

/**
 * Runs tasks through Trigger.dev's own executor, offline and with no waiting: the given `tasks` in this process, or a
 * whole project in worker processes. Until `stop()`, all of Intake's API in this process works on the kit's database.
 * Import this before the tasks.
 *
 * @example
 * const kit = await startTestKit({ tasks: [sendInvoice] });
 * afterAll(() => kit.stop());
 *
 * test("sends the invoice", async () => {
 *   const run = await kit.trigger(sendInvoice, { to: "ada@example.com" });
 *   expect(run.status).toBe("COMPLETED");
 * });
 */
export function startTestKit(options: TestKitOptions = {}): Promise<TestKit> {
  return startKit(options, FULL_PACKAGE);
}
