import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { TriggerClient } from "@trigger.dev/sdk";
import { expect, onTestFinished, test } from "vitest";
import { runIntake } from "../../app/cli/intake.js";
import { cleanEnv, MAIN, until } from "../../support/product.js";

const taskFile = (id, run, imports = "") => `import { task, wait } from "@trigger.dev/sdk"; ${imports}
export const exported = task({ id: "${id}", run: ${run} });`;

test("intake dev serves the application's triggers on loopback, and reloads the tasks as their files change", async () => {
  const root = mkdtempSync(join(tmpdir(), "intake-dev-"));
  const write = (path, text) => writeFileSync(join(root, path), text);
  mkdirSync(join(root, "trigger"));
  write("trigger.config.ts", `export default { dirs: ["trigger"], maxDuration: 60 };`);
  write("word.ts", `export default "first";`);
  const say = `async ({ token }, { ctx }) => (token && (await wait.forToken(token)), [word, ctx.environment.type])`;
  write("trigger/say.ts", taskFile("say", say, `import word from "../word.js";`));
  // The application's own, which name another engine and would open the server to the network.
  write(".env", "TRIGGER_SECRET_KEY=tr_dev_of_the_app\nTRIGGER_API_URL=http://127.0.0.1:1\nINTAKE_HOST=0.0.0.0\n");

  const dev = spawn(process.execPath, [MAIN, "dev"], { cwd: root, env: cleanEnv({ PORT: "0" }) });
  const closed = once(dev, "close");
  onTestFinished(async () => {
    dev.kill();
    await closed;
    rmSync(root, { recursive: true });
  });
  let output = "";
  for (const stream of [dev.stdout, dev.stderr]) stream.on("data", (chunk) => (output += chunk));
  const printed = (pattern) =>
    until(`intake dev to print ${pattern}`, () => {
      if (dev.exitCode !== null) throw new Error(output);
      return pattern.exec(output);
    });

  const [, baseURL, accessToken] = await printed(
    /TRIGGER_API_URL=(http:\/\/127\.0\.0\.1:\d+)\s+TRIGGER_SECRET_KEY=(\w+)\n/,
  );
  expect(output).toContain("running at http://127.0.0.1:");
  expect(readFileSync(join(root, ".intake/dev-secret-key"), "utf8")).toBe(accessToken);
  const env = { TRIGGER_API_URL: baseURL, TRIGGER_SECRET_KEY: accessToken, INTAKE_DATA_DIR: "none" };
  // As Trigger.dev's, the key would be refused for want of a DATABASE_URL.
  expect((await runIntake(["forget-observer", "x"], { cwd: root, env: { ...env, INTAKE_HOST: "" } })).err).toMatch(
    /^There is no database in/,
  );
  const client = new TriggerClient({ baseURL, accessToken });
  async function outputOf({ id }) {
    await printed(new RegExp(`COMPLETED \\w+ ${id}`));
    return (await client.runs.retrieve(id)).output;
  }

  const headers = { authorization: `Bearer ${accessToken}` };
  const token = await (
    await fetch(`${baseURL}/api/v1/waitpoints/tokens`, { method: "POST", headers, body: "{}" })
  ).json();
  const underWay = await client.tasks.trigger("say", { token: token.id });
  const early = await client.tasks.trigger("later", {});

  write("word.ts", `export { default } from "./missing.js";`);
  await printed(/last version still runs.*Could not resolve "\.\/missing\.js"/s);
  expect(await outputOf(await client.tasks.trigger("say", {}))).toEqual(["first", "DEVELOPMENT"]);

  write("missing.ts", `export default "second";`);
  await printed(/Reloaded the tasks: say/);
  expect(await outputOf(await client.tasks.trigger("say", {}))).toEqual(["second", "DEVELOPMENT"]);
  await fetch(token.url, { method: "POST" });
  expect(await outputOf(underWay)).toEqual(["first", "DEVELOPMENT"]);

  write("trigger/later.ts", taskFile("later", `async () => "new"`));
  expect(await outputOf(early)).toBe("new");
  dev.kill("SIGINT");
  expect(await closed).toEqual([0, null]);
});
