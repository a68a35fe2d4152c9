import { execFileSync } from "node:child_process";

/** The database and the server run in child processes, which load their code from dist/. */
export default function build() {
  execFileSync(process.execPath, ["scripts/build.js"], { stdio: "inherit" });
}
