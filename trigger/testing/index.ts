// The entry `intake/testing`. It depends on no test framework.
export { startTestKit } from "./full-package.js";
export type {
  Exploration,
  ExploreOptions,
  Finding,
  SettledItem,
  StartedRun,
  TestKit,
  TestKitOptions,
  TestPayload,
  TestRun,
} from "./library-entry.js";
