import { existsSync, readFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { shapeOfExport } from "./shape.js";

const EXAMPLE = resolve("tests/examples/invoices");
const ENTRIES = { intake: resolve("trigger/index.ts"), "intake/testing": resolve("trigger/testing/index.ts") };

const read = (path: string) => readFileSync(path, "utf8");
const agentsPage = read("docs/agents.md");
const blocksOf = (page: string, label: string) =>
  [...page.matchAll(new RegExp(`^\`\`\`${label}\n(.*?)^\`\`\`$`, "gms"))].map(([, code]) => code);

/** Each block of code begins with its file's name, and is checked as if it lay in the example's folder. */
const snippets = [read("docs/writing-a-task.md"), read("docs/steps.md"), agentsPage]
  .flatMap((page) => blocksOf(page, "ts"))
  .map((block) => {
    const [, name, code] = /^\/\/ (\S+\.ts)\n(.*)/s.exec(block);
    return { name, path: join(EXAMPLE, name.startsWith("bookmarks/") ? ".." : "", name), code };
  });

const signatures = blocksOf(agentsPage, "ts signatures").join("");
const declarations = ts.createSourceFile("signatures.d.ts", signatures, ts.ScriptTarget.Latest, true).statements;

const exportsOf = (entry: string) =>
  [...read(entry).matchAll(/^export (?:type )?{(.*?)}/gms)].flatMap(([, list]) => list.match(/\w+(?=\s*(,|$))/g));

// Each declaration has a namespace of its own, so that the other names in it mean the real exports.
const DECLARED = join(EXAMPLE, "signatures.d.ts");
const files = new Map([
  ...snippets.map(({ path, code }) => [path, code]),
  [
    DECLARED,
    `${Object.entries(ENTRIES)
      .map(([name, entry]) => `import { ${exportsOf(entry)} } from "${name}";`)
      .join("\n")}
    import { RunStatus } from "@trigger.dev/core/v3";
    import { Task, TriggerOptions } from "@trigger.dev/sdk";
    import { PgColumn } from "drizzle-orm/pg-core";
    import { z } from "zod";
    interface Opaque { opaque: true }
    ${declarations.map((node, index) => `export namespace n${index} { export ${node.getText()} }`).join("\n")}`,
  ],
  [
    join(EXAMPLE, "sentry.d.ts"),
    `declare module "@sentry/node" {
      function captureMessage(message: string, context: object): string;
      function flush(timeoutMs: number): Promise<boolean>;
    }`,
  ],
]);

const options = {
  target: ts.ScriptTarget.ES2023,
  module: ts.ModuleKind.NodeNext,
  strict: true,
  noUncheckedIndexedAccess: true,
  types: ["node"],
  paths: Object.fromEntries(Object.entries(ENTRIES).map(([name, entry]) => [name, [entry]])),
};
const host = ts.createCompilerHost(options);
host.fileExists = (path) => files.has(path) || ts.sys.fileExists(path);
host.readFile = (path) => files.get(path) ?? ts.sys.readFile(path);
const program = ts.createProgram([...files.keys()], options, host);
const checker = program.getTypeChecker();

const exportedBy = (path: string) =>
  checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path)));
const real = new Map(
  Object.values(ENTRIES)
    .flatMap(exportedBy)
    .map((symbol) => [symbol.name, checker.getAliasedSymbol(symbol)]),
);
const documented = new Map(
  exportedBy(DECLARED)
    .flatMap((namespace) => checker.getExportsOfModule(namespace))
    .map((symbol) => [symbol.name, symbol]),
);

/** `Info` and `Scope` are so plain that the source also spells them out. */
const names = new Map(
  [...real]
    .filter(([name, { flags }]) => flags & ts.SymbolFlags.TypeAlias && !["Info", "Scope"].includes(name))
    .map(([name, symbol]) => [checker.getDeclaredTypeOfSymbol(symbol), name]),
);

test.each([...files.keys()].map((path) => relative(EXAMPLE, path)))("%s in the docs type-checks", (name) => {
  const file = program.getSourceFile(join(EXAMPLE, name));
  const problems = [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)];
  expect(ts.formatDiagnostics(problems, host)).toBe("");
});

test("the guide shows the example as it runs", () => {
  const shown = snippets.filter(({ path }) => existsSync(path));
  expect(shown.map(({ name }) => name)).toEqual([
    "trigger.config.ts",
    ...["trigger/hooks", "trigger/read-link", "actions", "trigger/reaper", "set-up"].map(
      (name) => `bookmarks/${name}.ts`,
    ),
    "billing.ts",
    "trigger/deliver-invoice.ts",
  ]);
  for (const { path, code } of shown) expect(code).toBe(read(path));
});

test.each([...documented.keys()])("docs/agents.md gives the signature of %s as the source does", (name) => {
  expect(shapeOfExport(checker, names, real.get(name))).toEqual(shapeOfExport(checker, names, documented.get(name)));
});

test("docs/agents.md has every export, and a signature for every function", () => {
  const [, table] = /### The other exports\n(.*?)\n## /s.exec(agentsPage);
  const listed = [...table.matchAll(/^\| (`.*?`) \|/gm)].flatMap(([, cell]) => cell.match(/\w+/g));
  expect([...documented.keys(), ...listed].sort()).toEqual([...real.keys()].sort());
  expect(listed.filter((name) => real.get(name).flags & ts.SymbolFlags.Function)).toEqual([]);
});

test("llms.txt points to docs/agents.md, and only to pages that exist", () => {
  const links = [...read("llms.txt").matchAll(/\]\((.*?)\)/g)].map(([, path]) => path);
  expect(links[0]).toBe("docs/agents.md");
  expect(links.filter((path) => !existsSync(path))).toEqual([]);
});
