// Commands that change what one item holds.
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { ItemView, VersionView } from "../contract/items.js";
import { Client, type Globals, itemPath } from "./client.js";
import { EXIT, ExitError, noteFailure } from "./exit.js";
import { openFile } from "./sources.js";
import { report, showProgress, styled, warn } from "./terminal.js";
import { activityOf, counted, itemLine, localTime } from "./wording.js";

type Options = Globals & { wait?: boolean };
type Request = { method: string; path?: string; body?: object; file?: string };

const POLL_MS = 300;

/** With `wait`, it follows background steps too, since their failure shows in no status. */
export async function change(id: string, { method, path, body, file }: Request, options: Options): Promise<void> {
  const client = new Client(options);
  const form = new FormData();
  if (file !== undefined) form.set("file", await openFile(file));
  const earlier = new Set(options.wait ? (await client.get<ItemView>(itemPath(id))).steps.map((step) => step.id) : []);
  let item = await client.call<ItemView>(
    method,
    path ? `${itemPath(id)}/${path}` : itemPath(id),
    file === undefined ? body : form,
  );

  if (options.wait) {
    const ownSteps = () => item.steps.filter((step) => !earlier.has(step.id) && !step.parentId);
    while (ownSteps().some(({ closedAt }) => !closedAt)) {
      showProgress(activityOf(item) ?? "Storing pictures");
      await sleep(POLL_MS);
      item = await client.get<ItemView>(itemPath(id));
    }
    // What the first step leads to is what was asked for. A picture that fails beside it is not.
    const failed = ownSteps().find(
      ({ role, failure, replaced }) => role === ownSteps()[0]?.role && failure && !replaced,
    );
    if (failed?.background) warn(`${failed.failure?.message} The item is as it was.`);
    if (failed) noteFailure();
  }
  await report(options, item, [itemLine(item)]);
}

/** The password is no argument, which the shell's history and the list of processes would show. */
export async function unlock(id: string, options: Options): Promise<void> {
  const { isTTY: terminal = false } = process.stdin;
  // With no output, what is typed is not shown.
  const lines = createInterface({ input: process.stdin, terminal });
  if (terminal) process.stderr.write("Password: ");
  const { value: password } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (terminal) process.stderr.write("\n");
  if (!password) throw new ExitError(EXIT.usage, "Type the PDF's password, or pipe it in.");
  await change(id, { method: "POST", path: "retry", body: { password } }, options);
}

export async function listVersions(id: string, options: Globals): Promise<void> {
  const { versions } = await new Client(options).get<{ versions: VersionView[] }>(`${itemPath(id)}/versions`);
  if (versions.length === 0) warn("This item has not been read yet, so it has no versions.");
  const lines = versions.map(({ id: number, isCurrent, savedAt, characters, title }) => [
    `${String(number).padEnd(3)} `,
    styled("green", (isCurrent ? "current" : "").padEnd("current".length)),
    `  ${localTime(savedAt)}  ${title ?? "Untitled"}`,
    styled("dim", `  (${counted(characters, "character")})`),
  ]);
  await report(options, { versions }, lines);
}

export async function emptyTrash(options: Globals): Promise<void> {
  const reply = await new Client(options).call<{ deleted: number }>("DELETE", "/api/trash");
  await report(options, reply, [`Deleted ${counted(reply.deleted, "item")}.`]);
}
