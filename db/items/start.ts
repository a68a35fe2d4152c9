import { randomUUID } from "node:crypto";
import { sql } from "drizzle-orm";
import type { Queryable } from "../connect.js";
import { insertMany } from "../content/insert-many.js";
import { DEFAULT_OWNER, items } from "../ledger/schema/items.js";
import { rowsOf } from "../rows-of.js";
import { type Info, type StepSpec, storableInfo } from "../step-spec.js";
import { createSteps } from "../steps/create.js";
import type { Transition } from "../transition.js";

export type NewItem = {
  /** The first step, from `definition.with(input)`. */
  step: StepSpec;
  /** Your own id for the item. The default is a new UUID. */
  id?: string;
  owner?: string;
  /** The source, for filters and reports. The default is the first step's host. */
  host?: string;
  /** Passed to the engine with every run of the item. */
  concurrencyKey?: string;
  info?: Info;
  /** When the user first saved it, for an import. */
  createdAt?: Date;
};

/** Creates items, each `processing` with its first step. Returns the new ids: an id that exists is left alone. */
export async function startItems(
  t: Transition<Queryable>,
  newItems: NewItem[],
  { bulk }: { bulk: boolean },
): Promise<string[]> {
  if (newItems.length === 0) return [];
  const rows = newItems.map((item) => ({
    id: item.id ?? randomUUID(),
    owner: item.owner ?? DEFAULT_OWNER,
    status: "processing" as const,
    firstStep: item.step,
    host: item.host ?? item.step.host ?? null,
    concurrencyKey: item.concurrencyKey ?? null,
    info: item.info ? storableInfo(item.info) : {},
    createdAt: item.createdAt ?? t.now,
    statusChangedAt: t.now,
  }));
  const insert = sql`${insertMany(items, rows)} on conflict (id) do nothing returning id`;
  const ids = new Set((await rowsOf<{ id: string }>(t.tx, insert)).map(({ id }) => id));

  // `delete` is true once an id, so an id that was given twice starts one step.
  const created = rows.filter(({ id }) => ids.delete(id));
  for (const row of created) t.items.set(row.id, row);
  await createSteps(
    t,
    created.map(({ id, info, firstStep }) => ({ itemId: id, role: "foreground", bulk, info, spec: firstStep })),
  );
  return created.map(({ id }) => id);
}
