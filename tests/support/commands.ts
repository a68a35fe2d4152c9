import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** Resolves to all that a command printed, and rejects with it if the command fails. */
export async function run(cwd: string, [command, ...args]: string[], env = process.env): Promise<string> {
  const { stdout, stderr } = await promisify(execFile)(command, args, { cwd, env }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout + stderr;
}

/** The one kind of command in the tests that may reach out: to npm's registry, for what its cache lacks. */
export function npmInstall(cwd: string, ...packages: string[]): Promise<string> {
  const env = Object.entries(process.env).filter(([name]) => !/^(NODE_OPTIONS|npm_config_local_prefix)$/.test(name));
  const command = ["npm", "install", "--prefix=.", "--prefer-offline", "--no-audit", "--no-fund", ...packages];
  return run(cwd, command, Object.fromEntries(env));
}
