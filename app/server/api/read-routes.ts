import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { KINDS } from "../../../db/content/facts.js";
import { ITEM_STATUSES } from "../../../db/ledger/schema/items.js";
import { CHILD_GROUPS, countChildren, eventSchema, getItem, listChildren, listEvents } from "../../../trigger/index.js";
import { cardSchema, itemSchema, SORTS, stepSchema } from "../../contract/items.js";
import { listItems } from "../items/read.js";
import { stepView } from "../items/views.js";
import { Refusal } from "../refusal.js";
import { BY_OWNER } from "./access.js";
import { existingItem } from "./existing-item.js";
import { periodSchema } from "./labels.js";
import {
  createRoutes,
  INVALID,
  itemParams,
  json,
  NO_SUCH_ITEM,
  noSuchItem,
  optional,
  refused,
  text,
} from "./routing.js";
import { selectionParam } from "./selection.js";

const MAX_LIMIT = 200;

const limit = optional(z.coerce.number().int().min(1).max(MAX_LIMIT));

const listRoute = createRoute({
  method: "get",
  path: "/api/items",
  ...BY_OWNER,
  tags: ["Items"],
  summary: "List items, the newest first, or search them",
  request: {
    query: z.object({
      q: optional(text()).describe(
        'Any text. Items that have all its words come back by rank. It may hold "phrases", -word, site:, tag:, before: and after:.',
      ),
      status: optional(z.enum(ITEM_STATUSES)),
      reason: optional(text()),
      kind: optional(z.enum(KINDS)),
      tag: optional(text()).describe("In any letter case."),
      date: optional(periodSchema).describe(
        "Their own date: `2024`, `2024-03`, `2024-03-05`, or a range such as `2023-11..2024`, which may be open at one end.",
      ),
      sort: optional(z.enum(SORTS)).describe(
        "By their own date, the latest or the earliest first, and then those with none. `date` alone lists the latest first.",
      ),
      starred: optional(z.stringbool()).describe("Whether the user has given the item the tag `favorite`."),
      archived: optional(z.stringbool()).describe("Whether the user has given the item the tag `archive`."),
      host: optional(text().toLowerCase()),
      import: optional(text()).describe("Only the items of the import with this id."),
      failures: optional(selectionParam).describe(
        "Only the items that a requeue of this selection, in JSON, would take.",
      ),
      ids: optional(text()).describe("Only these items, separated by commas."),
      trash: optional(z.stringbool()).describe(
        "`true` for the items in the trash, which are otherwise found only by `ids`.",
      ),
      limit,
      cursor: optional(text()),
    }),
  },
  responses: {
    200: json(
      z.object({
        items: z.array(cardSchema),
        nextCursor: z.string().nullable(),
        nearQuery: z
          .string()
          .nullable()
          .describe(
            "If nothing matches `q`, the query that these near matches answer: corrected, or with fewer words.",
          ),
        leftOut: z.array(z.string()).describe("The words of `q` that `nearQuery` leaves out."),
        matchesTrash: z.boolean().describe("Nothing here matches `q`, but something in the trash does."),
      }),
      "One page.",
    ),
    ...INVALID,
  },
});

const itemRoute = createRoute({
  method: "get",
  path: "/api/items/{id}",
  tags: ["Items"],
  summary: "Read an item, from one snapshot",
  request: { params: itemParams },
  responses: { 200: json(itemSchema, "The item."), ...NO_SUCH_ITEM },
});

const eventsRoute = createRoute({
  method: "get",
  path: "/api/items/{id}/events",
  tags: ["Items"],
  summary: "Read an item's history, oldest first",
  request: { params: itemParams },
  responses: { 200: json(z.object({ events: z.array(eventSchema) }), "The events."), ...NO_SUCH_ITEM },
});

const childrenRoute = createRoute({
  method: "get",
  path: "/api/items/{id}/steps/{stepId}/children",
  tags: ["Items"],
  summary: "Count a step's children by group, and list one group",
  request: {
    params: itemParams.extend({ stepId: z.string() }),
    query: z.object({
      group: optional(z.enum(CHILD_GROUPS)),
      limit,
      cursor: optional(z.coerce.number().int().nonnegative()),
    }),
  },
  responses: {
    200: json(
      z.object({
        counts: z.record(z.enum(CHILD_GROUPS), z.int()),
        children: z.array(stepSchema),
        nextCursor: z.string().nullable(),
      }),
      "The counts, and a page of the group if one was asked for.",
    ),
    ...INVALID,
    404: refused("There is no such item or step."),
  },
});

export const readRoutes = createRoutes()
  .openapi(listRoute, async (c) => {
    const { ids, limit = 50, ...listing } = c.req.valid("query");
    return c.json(await listItems({ ...listing, ...c.var.scope, limit, ids: ids?.split(",") }, c.req.raw.signal), 200);
  })
  .openapi(itemRoute, async (c) => c.json(await existingItem(c.req.valid("param").id), 200))
  .openapi(eventsRoute, async (c) => {
    const { id } = c.req.valid("param");
    const events = await listEvents(id);
    // An item whose history has been pruned has no events either.
    if (events.length === 0 && !(await getItem(id))) throw noSuchItem(id);
    return c.json({ events }, 200);
  })
  .openapi(childrenRoute, async (c) => {
    const { id, stepId } = c.req.valid("param");
    const { group, ...page } = c.req.valid("query");
    const item = await getItem(id);
    if (!item) throw noSuchItem(id);
    if (!item.steps.some((step) => step.id === stepId))
      throw new Refusal(404, "not_found", "The item has no step with that id.");
    const { children = [], nextCursor } = group ? await listChildren(stepId, group, page) : {};
    return c.json(
      {
        counts: await countChildren(stepId),
        children: children.map(stepView),
        nextCursor: nextCursor?.toString() ?? null,
      },
      200,
    );
  });
