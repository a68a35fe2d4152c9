// npm run chaos -- --help
import { randomInt } from "node:crypto";
import { InvalidArgumentError, program } from "commander";
import { runOutage } from "./outage.js";
import { setStage } from "./stage.js";
import { runStorm } from "./storm.js";

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("Expected a whole number from 1.");
  return Number(text);
}

const { seed, items, outage, delay, triggerDev } = program
  .name("npm run chaos --")
  .description("Kills and freezes workers, the server and database connections under load, and audits the ledger.")
  .option("--seed <number>", "decides the links, their faults and the order of kills", wholeNumber, randomInt(1, 1e6))
  .option("--items <number>", "how many links to save (default: 2000, or 500 for an outage)", wholeNumber)
  .option("--delay <ms>", "how far off the pooler and the database are", wholeNumber, 2)
  .option("--trigger-dev", "use a stand-in for Trigger.dev that fails too, and roll the database back")
  .option("--outage [seconds]", "instead, stop PostgreSQL under a queue of items (default: 60)", wholeNumber)
  .parse()
  .opts();

const options = { seed, items: items ?? (outage ? 500 : 2000), seconds: outage === true ? 60 : outage };
console.log(`${options.items} items, ${outage ? `an outage of ${options.seconds} s` : `seed ${seed}`}`);

// Only an exit runs the handlers that stop the server and PostgreSQL.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(130));

const onProgress = (line: string) => process.stderr.isTTY && process.stderr.write(`${line}\r`);
const stage = await setStage({ seed, delayMs: outage ? undefined : delay, onTriggerDev: triggerDev });
try {
  const { facts, faults } = await (outage ? runOutage : runStorm)(stage, { ...options, onProgress });
  const print = (name: string, count: unknown, examples: string[] = []) =>
    console.log(`${name.padEnd(36)}${String(count).padStart(6)}  ${examples.slice(0, 3).join(", ")}`.trimEnd());

  for (const [name, count] of Object.entries(facts)) print(name, count);
  console.log();
  for (const [name, found] of Object.entries(faults)) print(name, found.length, found);

  const ids = Object.values(faults).flat();
  if (ids.length > 0) {
    process.exitCode = 1;
    const history = await stage.sql`
      select item_id, at, task, type, attempt, reason from intake.events
      where item_id in ${stage.sql(ids.slice(0, 3))} order by item_id, seq`;
    console.table([...history]);
    console.log(`The end of the server's log:\n${stage.product.output.slice(-5000)}`);
  }
} finally {
  await stage.close();
}
