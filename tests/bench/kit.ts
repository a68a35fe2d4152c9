// What the test kit adds to a suite, beside the least that any offline engine pays: a process that imports the SDK.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { startTestKit } from "../../trigger/testing/index.js";
import { median, report, secondsOf, typicalMs } from "./measuring.js";
import { plainTask } from "./project/trigger/nothing.js";

const configFile = join(import.meta.dirname, "project/trigger.config.ts");

const inNewProcess = (script) => () =>
  promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], { cwd: import.meta.dirname });

const importSdk = inNewProcess('import "@trigger.dev/sdk"');
const getFirstResult = inNewProcess(`import { startTestKit } from "intake/testing";
  import { task } from "@trigger.dev/sdk";
  const kit = await startTestKit({ tasks: [task({ id: "nothing", run: async () => {} })] });
  if ((await kit.trigger("nothing")).status !== "COMPLETED") throw new Error("A trivial run did not complete.");
  await kit.stop();`);

export async function measure() {
  // The first kit on a machine also makes the empty database that later ones start from.
  let kit = await startTestKit({ configFile });
  const runMs = await typicalMs(300, async () => {
    const { status } = await kit.trigger(plainTask, undefined);
    if (status !== "COMPLETED") throw new Error(`A trivial run ended as ${status}.`);
  });

  const [starts, imports, firsts] = [[], [], []];
  for (let pass = 0; pass < 5; pass++) {
    await kit.stop();
    imports.push(await secondsOf(importSdk));
    firsts.push(await secondsOf(getFirstResult));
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
  const first = median(firsts);
  report(
    "The first result in the test's process, times the same",
    first / baseline,
    { atMost: 2 },
    `${first.toFixed(2)} s`,
  );
  report(
    "A trivial run in the kit, times the same",
    runMs / 1000 / baseline,
    { atMost: 0.05 },
    `${runMs.toFixed(1)} ms`,
  );
}
