#!/usr/bin/env node
import { CommanderError } from "commander";
import { ignoreDevKey, loadEnvFile } from "./env-file.js";
import { EXIT, ExitError } from "./exit.js";
import { createProgram } from "./program.js";
import { drained, warn } from "./terminal.js";

try {
  loadEnvFile();
  ignoreDevKey();
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
  else {
    // A failed query's own message is the statement and its parameters.
    const { message } = Object(error instanceof Error && "query" in error ? (error.cause ?? error) : error);
    warn(...String(message ?? error).split("\n"));
    process.exitCode = error instanceof ExitError ? error.exitCode : EXIT.failed;
  }
}
await drained();
// A project's own config may have left a timer or a connection open.
process.exit();
