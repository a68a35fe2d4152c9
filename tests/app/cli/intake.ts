import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { cleanEnv, MAIN } from "../../support/product.js";

/** Port 1 is one that `fetch` will not try. Nothing listens on this one either. */
export const NO_SERVER = { PORT: "2" };

/** Runs the command line as a real process. `shell` is a pipeline in which `"$@"` stands for it. */
export async function runIntake(args: string[], { cwd, env = {}, input = "", shell = '"$@"' }) {
  const child = spawn("sh", ["-c", shell, "sh", process.execPath, MAIN, ...args], { cwd, env: cleanEnv(env) });
  child.stdin.on("error", () => {}).end(input);
  const [out, err, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { code, out, err };
}

/** The command line, with the variables of a running product. */
export const intakeOf =
  (product) =>
  (args: string[], { env = {}, ...options } = {}) =>
    runIntake(args, {
      cwd: product.folder,
      env: { ...product.env, PORT: new URL(product.url).port, ...env },
      ...options,
    });
