import { readFileSync } from "node:fs";
import { globSync } from "tinyglobby";

export const read = (path: string) => readFileSync(path, "utf8");

export const MANUAL = globSync("docs/**/*.md");
export const PAGES = [...MANUAL, ...globSync(["*.md", "llms.txt", "trigger/**/*.md"])];
