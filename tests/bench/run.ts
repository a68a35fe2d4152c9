// npm run bench -- FOLDER [PART...]. docs/reference/performance.md describes the method.
import "../support/loopback-only.js";
import { existsSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { startPostgres } from "../support/postgres.js";

// Before Intake's modules load, for the parts that run it in this process.
process.env.INTAKE_LOG_LEVEL = "silent";

const PARTS = {
  hooks: () => import("./hooks.js"),
  pages: () => import("./pages.js"),
  scans: () => import("./scans.js"),
  "hold-ups": () => import("./hold-ups.js"),
  deployed: () => import("./deployed.js"),
  steps: () => import("./steps.js"),
  siblings: () => import("./siblings.js"),
  claims: () => import("./claims.js"),
  growth: () => import("./growth.js"),
  imports: () => import("./imports.js"),
  start: () => import("./start.js"),
  memory: () => import("./memory.js"),
  kit: () => import("./kit.js"),
};

const [folder, ...chosen] = process.argv.slice(2);
if (!folder || !existsSync(folder) || chosen.some((part) => !(part in PARTS))) {
  console.error(
    `Usage: npm run bench -- FOLDER [${Object.keys(PARTS).join("] [")}]\nFOLDER holds .html or .html.gz pages, at any depth.`,
  );
  process.exit(2);
}

console.log(`${availableParallelism()} cores (${cpus()[0]?.model}, ${process.arch}), Node ${process.versions.node}`);
// An exit stops the cluster and the servers, which a signal alone would leave running.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(130));
const cluster = await startPostgres();
try {
  for (const part of chosen.length > 0 ? chosen : Object.keys(PARTS)) {
    const { measure } = await PARTS[part]();
    await measure({ folder, cluster: cluster.url });
  }
} finally {
  await cluster.remove();
}
process.exit();
