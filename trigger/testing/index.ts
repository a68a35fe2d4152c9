// The entry `intake/testing`. It depends on no test framework.
export type { SettledItem, TestKit } from "./kit.js";
export { startTestKit, type TestKitOptions } from "./start.js";
export type { StartedRun } from "./started-run.js";
export type { TestRun } from "./test-run.js";
