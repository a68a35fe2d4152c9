// What the test kit adds to a suite, beside the least that any offline engine pays: a process that imports the SDK.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { startTestKit } from "../../trigger/testing/index.js";
import { median, report, secondsOf, typicalMs } from "./measuring.js";
import { plainTask } from "./project/trigger/nothing.js";

const configFile = join(import.meta.dirname, "project/trigger.config.ts");

const importSdk = () =>
  promisify(execFile)(process.execPath, ["--input-type=module", "-e", 'import "@trigger.dev/sdk"'], {
    cwd: import.meta.dirname,
  });

export async function measure() {
  // The first kit on a machine also makes the empty database that later ones start from.
  let kit = await startTestKit({ configFile });
  const runMs = await typicalMs(300, async () => {
    const { status } = await kit.trigger(plainTask, undefined);
    if (status !== "COMPLETED") throw new Error(`A trivial run ended as ${status}.`);
  });

  const [starts, imports] = [[], []];
  for (let pass = 0; pass < 5; pass++) {
    await kit.stop();
    imports.push(await secondsOf(importSdk));
    starts.push(await secondsOf(async () => (kit = await startTestKit({ configFile }))));
  }
  await kit.stop();

  const [start, baseline] = [median(starts), median(imports)];
  const beside = `beside ${baseline.toFixed(2)} s`;
  report(
    "A further kit's start, times importing the SDK",
    start / baseline,
    { atMost: 4 },
    `${start.toFixed(2)} s ${beside}`,
  );
  report(
    "A trivial run in the kit, times the same",
    runMs / 1000 / baseline,
    { atMost: 0.05 },
    `${runMs.toFixed(1)} ms`,
  );
}
