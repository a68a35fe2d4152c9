import { existsSync } from "node:fs";
import { resolve } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { MANUAL, read } from "./pages.js";

const ENTRIES = {
  intake: resolve("trigger/index.ts"),
  "intake/safe-fetch": resolve("trigger/safe-fetch.ts"),
  "intake/testing": resolve("trigger/testing/index.ts"),
};

/** Each block of code begins with its file's name within tests/examples. */
const blocks = ["README.md", ...MANUAL]
  .flatMap((page) => [...read(page).matchAll(/^```ts\n(.*?)^```$/gms)])
  .map(([, block]) => {
    const [, name, code] = /^\/\/ (\S+\.ts)\n(.*)/s.exec(block);
    return { name, path: resolve("tests/examples", name), code };
  });
const excerpts = blocks.filter(({ path }) => existsSync(path));

const files = new Map([
  ...blocks.filter((block) => !excerpts.includes(block)).map(({ path, code }) => [path, code]),
  [
    resolve("tests/examples/sentry.d.ts"),
    `declare module "@sentry/node" {
      function captureMessage(message: string, context: object): string;
      function flush(timeoutMs: number): Promise<boolean>;
    }`,
  ],
]);
const typed = blocks.filter(({ name }) => !name.endsWith(".test.ts"));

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
const roots = [...files.keys(), ...typed.map(({ path }) => path), ...Object.values(ENTRIES)];
const program = ts.createProgram(roots, options, host);
const checker = program.getTypeChecker();

test.each(typed)("$name type-checks", ({ path }) => {
  const file = program.getSourceFile(path);
  const problems = [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)];
  expect(ts.formatDiagnostics(problems, host)).toBe("");
});

test.each(excerpts)("$name is shown as it runs", ({ path, code }) => {
  const unindented = (text) => text.replace(/^ +/gm, "");
  expect(unindented(read(path))).toContain(unindented(code));
});

test("only these examples are not run", () => {
  expect(
    blocks
      .filter((block) => !excerpts.includes(block))
      .map(({ name }) => name)
      .sort(),
  ).toEqual(["app/api/status/route.ts", "observers.ts", "plan-report.ts", "summarise.ts"]);
});

test.each(Object.entries(ENTRIES))("the reference lists every value that %s exports", (name, entry) => {
  const exported = checker
    .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)))
    .filter(({ declarations: [declaration] }) => !ts.isTypeOnlyExportDeclaration(declaration));
  const section = read("docs/reference/library.md")
    .split("\n## ")
    .find((text) => text.startsWith(`\`${name}\``));
  const listed = [...section.matchAll(/^\| (`.*?`) \|/gm)].flatMap(([, cell]) => cell.match(/\w+/g));
  expect(listed.sort()).toEqual(exported.map((symbol) => symbol.name).sort());
});
