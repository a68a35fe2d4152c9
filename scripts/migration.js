// Has drizzle-kit write the next migration, and turns its SQL file into a module of db/migrations/.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";

const folder = "db/migrations";
const ledgerTables = readdirSync("db/ledger/schema").flatMap((file) =>
  [...readFileSync(`db/ledger/schema/${file}`, "utf8").matchAll(/intake\.table\(\s*"(\w+)"/g)].map(([, name]) => name),
);

/**
 * A statement belongs with the first table that it names. An index's name begins with its table's.
 * @param {string} statement
 */
function partOf(statement) {
  const [, name = ""] = /"intake"\."(\w+)"/.exec(statement) ?? [];
  return ledgerTables.some((table) => `${name}_`.startsWith(`${table}_`)) ? "ledger" : "content";
}

execFileSync("drizzle-kit", ["generate", ...process.argv.slice(2)], { stdio: "inherit" });

for (const file of readdirSync(folder).filter((name) => name.endsWith(".sql"))) {
  const tag = file.replace(/\.sql$/, "");
  const name = tag.replace(/^\d+_/, "").replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  const statements = readFileSync(`${folder}/${file}`, "utf8")
    .replace(/[\\`]|\$\{/g, "\\$&")
    .split("--> statement-breakpoint")
    .map((statement) => statement.trim());
  const parts = ["ledger", "content"].flatMap((part) => {
    const own = statements.filter((statement) => partOf(statement) === part);
    return own.length > 0 ? `export const ${part} = /* sql */ \`\n${own.join("\n")}\n\`;\n` : [];
  });
  writeFileSync(`${folder}/${tag}.ts`, parts.join("\n"));
  rmSync(`${folder}/${file}`);

  const index = readFileSync(`${folder}/index.ts`, "utf8")
    .replace("\n\n", `\nimport * as ${name} from "./${tag}.js";$&`)
    .replace(/^\];$/m, `  ${name},\n$&`);
  writeFileSync(`${folder}/index.ts`, index);
  const version = readFileSync(`${folder}/version.ts`, "utf8").replace(/\d+;/, `${Number.parseInt(tag, 10) + 1};`);
  writeFileSync(`${folder}/version.ts`, version);
}
