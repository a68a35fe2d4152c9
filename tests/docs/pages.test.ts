import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { MANUAL, PAGES, read } from "./pages.js";

const SOURCES = globSync(["{app,db,scripts,trigger,tests}/**/*.{ts,tsx,js}", ".env.example"], {
  ignore: ["**/node_modules/**"],
});

const proseOf = (page: string) => read(page).replace(/^ *```.*?^ *```$/gms, "");
const linksOf = (page: string) => [...proseOf(page).matchAll(/\]\((?!https?:)(.*?)\)/g)].map(([, link]) => link);

/** As GitHub makes them. */
const anchorsOf = (page: string) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test.each(PAGES)("every link in %s leads to a file and a heading that exist", (page) => {
  const broken = linksOf(page).filter((link) => {
    const [file, anchor] = link.split("#");
    const path = file ? join(dirname(page), file) : page;
    return !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test("the README links to every page of the manual", () => {
  expect(MANUAL).toContain("docs/using/getting-started.md");
  expect(linksOf("README.md")).toEqual(expect.arrayContaining(MANUAL));
});

test("the pages that the code names exist, and so do the files that the manual names", () => {
  const named = [
    ...SOURCES.flatMap((file) => read(file).match(/(?<![\w-]\/)\bdocs\/[\w/-]+\.md/g) ?? []),
    ...MANUAL.flatMap((page) => proseOf(page).match(/(?<=`)(app|db|tests|trigger)\/[\w/.-]+(?=`)/g) ?? []),
  ];
  expect(named.filter((path) => !existsSync(path))).toEqual([]);
});

test("nothing gives an npx command that could fetch an unrelated package of the same name", () => {
  const shipped = [...PAGES, ...SOURCES].filter((file) => !file.startsWith("tests/"));
  expect(shipped.filter((file) => /npx\s+(intake|trigger)\s/.test(read(file)))).toEqual([]);
});
