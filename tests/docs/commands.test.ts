import { readFileSync } from "node:fs";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";

test("no page gives an npx command that could fetch an unrelated package of the same name", () => {
  const pages = globSync(["*.md", "llms.txt", "docs/*.md", "trigger/**/*.md", "app/**/*.{ts,tsx}"]);
  expect(pages).toContain("docs/cli.md");
  expect(pages.filter((page) => /npx\s+(intake|trigger)\s/.test(readFileSync(page, "utf8")))).toEqual([]);
});
