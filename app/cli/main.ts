#!/usr/bin/env node
import { existsSync } from "node:fs";
import { Command } from "commander";

if (existsSync(".env")) process.loadEnvFile();

const program = new Command("intake").description("Turn links, images and PDFs into searchable items.");
program
  .command("start")
  .description("run the server")
  .action(async () => (await import("./start.js")).start());

try {
  await program.parseAsync();
  process.exit();
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
}
