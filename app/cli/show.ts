import { isDayOnly } from "../../db/content/dates.js";
import type { ItemEvent } from "../../trigger/index.js";
import type { ItemView } from "../contract/items.js";
import { linesOf, underlyingErrors } from "../contract/thrown.js";
import { Client, type Globals, itemPath } from "./client.js";
import { type Line, report, type Style, styled } from "./terminal.js";
import { activityOf, fields, localTime, nameOf, statusOf } from "./wording.js";

const EVENT_STYLES: Partial<Record<ItemEvent["type"], Style>> = {
  retry_scheduled: "yellow",
  warning: "yellow",
  failed: "red",
  item_failed: "red",
  item_completed: "green",
};

export async function show(id: string, options: Globals & { text?: boolean }): Promise<void> {
  const client = new Client(options);
  const item = await client.get<ItemView>(itemPath(id));
  if (options.text) {
    if (item.text === null) throw new Error(`This item has no text. It is ${item.status}.`);
    await report(options, { text: item.text }, item.text.split("\n"));
    return;
  }
  const { events } = await client.get<{ events: ItemEvent[] }>(`${itemPath(id)}/events`);
  const taskWidth = events.reduce((widest, { task }) => Math.max(widest, task.length), 0);
  await report(options, { ...item, events }, [
    [styled("bold", nameOf(item)), "  ", statusOf(item)],
    "",
    ...factsOf(item, client.origin),
    "",
    ...events.flatMap((event) => [eventLine(event, taskWidth), ...errorLines(event)]),
  ]);
}

function factsOf(item: ItemView, origin: string): Line[] {
  return fields({
    Id: item.id,
    Owner: item.owner !== "default" && item.owner,
    Failure: item.failure && `${item.failure.message} (${item.failure.reason})`,
    Warning: item.warning,
    "In the trash": item.trashedUntil && `until ${localTime(item.trashedUntil)}`,
    Refused: item.canKeepAnyway && `To keep the page anyway: intake keep ${item.id}`,
    Now: activityOf(item),
    Link: item.url,
    File: item.fileName,
    Original: item.originalUrl && origin + item.originalUrl,
    Kind: item.kind,
    Date: item.date,
    Saved: isDayOnly(item.createdAt) ? item.createdAt.slice(0, 10) : localTime(item.createdAt),
    Site: item.site,
    Author: item.author,
    Published: item.publishedAt,
    Language: item.language,
    Price: item.price && [item.price.amount, item.price.currency].join(" "),
    Pages: item.pageCount,
    Size: item.width && `${item.width} × ${item.height}`,
    Tags: item.tags.join(", "),
    Note: item.note,
    Summary: item.summary,
  });
}

function eventLine({ at, type, task, attempt, reason, message, disposition }: ItemEvent, taskWidth: number): Line {
  const style = EVENT_STYLES[type];
  const details = [
    attempt && `attempt ${attempt}`,
    [reason, message].filter(Boolean).join(": "),
    disposition?.type === "dead_lettered" && `(${disposition.reason})`,
    disposition && "nextRunAt" in disposition && `(next at ${localTime(disposition.nextRunAt)})`,
  ].filter(Boolean);
  return [
    styled("dim", localTime(at)),
    `  ${task.padEnd(taskWidth)}  `,
    style ? styled(style, type) : type,
    ...details.map((detail) => `  ${detail}`),
  ];
}

function errorLines({ type, error }: ItemEvent): Line[] {
  // The item's failure repeats its step's.
  if (!error || type === "item_failed") return [];
  return linesOf(underlyingErrors(error)).map((line) => [styled("dim", `    ${line}`)]);
}
