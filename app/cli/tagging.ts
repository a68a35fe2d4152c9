import type { TagSettings } from "../../db/content/tag-settings.js";
import { Client, type Globals } from "./client.js";
import { report } from "./terminal.js";

/** Shows the setting, after changing it if a `choice` is given. */
export async function tagging(choice: "own" | "any" | undefined, options: Globals): Promise<void> {
  const body = choice && { ownOnly: choice === "own" };
  const settings = await new Client(options).call<TagSettings>(body ? "PUT" : "GET", "/api/tags/automatic", body);
  await report(options, settings, [
    settings.ownOnly
      ? "Items that are read from now on get automatic tags only from among your own."
      : "Items that are read from now on get any automatic tags that fit them.",
  ]);
}
