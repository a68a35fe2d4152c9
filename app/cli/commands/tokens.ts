import type { Command } from "commander";
import { word } from "../arguments.js";
import { declare, ownerOption } from "./declare.js";

const load = () => import("../tokens.js");

export function declareTokenCommands(program: Command): void {
  const tokens = declare(
    program,
    "tokens",
    "list the named tokens, or make or revoke one",
    'tokens add "Home phone" --owner home',
    "tokens add reports --read-only",
    "tokens revoke reports",
  ).action(async (options) => (await load()).listTokens(options));

  declare(tokens, "add <name>", "make a token, and print it once", 'tokens add "Home phone" --owner home')
    .addOption(ownerOption("it sees only this owner's items, and saves as this owner"))
    .option("--read-only", "it changes nothing")
    .action(async (name, options) => (await load()).addToken(name, options));

  declare(tokens, "revoke", "revoke a token, and end its sessions", "tokens revoke reports")
    .argument("<token>", "its id or its name", word)
    .action(async (token, options) => (await load()).revokeToken(token, options));
}
