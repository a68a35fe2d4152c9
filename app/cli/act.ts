import type { ItemView } from "../contract/items.js";
import { Client, type Globals, itemPath } from "./client.js";
import { forEach } from "./each.js";
import { styled } from "./terminal.js";
import { itemLine } from "./wording.js";

export type Action = "retry" | "cancel" | "trash" | "untrash" | "delete";

export async function act(action: Action, ids: string[], options: Globals & { wait?: boolean }): Promise<void> {
  const client = new Client(options);
  const subjects = [...new Set(ids)].map((given) => ({ given }));
  await forEach(client, subjects, options, async ({ given: id }) => {
    if (action === "delete") {
      await client.request("DELETE", itemPath(id));
      return { line: [styled("dim", id), "  deleted"] };
    }
    const item = await client.call<ItemView>("POST", `${itemPath(id)}/${action}`);
    return { item, line: itemLine(item) };
  });
}
