// Has drizzle-kit write the next migration, and turns its SQL file into a module of db/migrations/.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";

const folder = "db/migrations";
execFileSync("drizzle-kit", ["generate", ...process.argv.slice(2)], { stdio: "inherit" });

for (const file of readdirSync(folder).filter((name) => name.endsWith(".sql"))) {
  const tag = file.replace(/\.sql$/, "");
  const name = tag.replace(/^\d+_/, "").replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  const text = readFileSync(`${folder}/${file}`, "utf8")
    .replace(/\n?--> statement-breakpoint/g, "")
    .replace(/[\\`]|\$\{/g, "\\$&");
  writeFileSync(`${folder}/${tag}.ts`, `export default /* sql */ \`\n${text}\n\`;\n`);
  rmSync(`${folder}/${file}`);

  const index = readFileSync(`${folder}/index.ts`, "utf8")
    .replace("\n\nexport type", `\nimport ${name} from "./${tag}.js";$&`)
    .replace(/^\];$/m, `  { sql: ${name} },\n$&`);
  writeFileSync(`${folder}/index.ts`, index);
}
