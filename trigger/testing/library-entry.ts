// The entry `intake-library/testing`, which runs tasks only in the test's own process.
import type { TestKit } from "./kit.js";
import { startKit, type TestKitOptions } from "./start.js";

export type { Exploration, ExploreOptions, Finding } from "./explore/explore.js";
export type { SettledItem, TestKit, TestPayload } from "./kit.js";
export type { TestKitOptions } from "./start.js";
export type { StartedRun } from "./started-run.js";
export type { TestRun } from "./test-run.js";

/**
 * Runs tasks through Trigger.dev's own executor, in this process, offline and with no waiting.
 * Import this before the tasks.
 *
 * @example
 * const kit = await startTestKit({ tasks: [sendInvoice] });
 * afterAll(() => kit.stop());
 */
export function startTestKit(options: TestKitOptions & Required<Pick<TestKitOptions, "tasks">>): Promise<TestKit> {
  return startKit(options ?? {});
}
