import { readHoldsOutsideTrash } from "../../db/content/reports/holds.js";
import { EVERY_HOST } from "../../db/ledger/breaker.js";
import type { Scope } from "../../db/ledger/reads/item.js";
import { database, getHealth, type Health } from "../../trigger/index.js";

/** The library's health as users are told it: a hold exists only if it keeps items of the scope waiting, outside the trash. */
export async function healthIn(scope: Scope): Promise<Health> {
  const health = await getHealth();
  if (health.holds.length === 0) return health;
  const counted = await readHoldsOutsideTrash(database(), scope);
  const held = new Map(counted.map(({ dependency, steps }) => [dependency, steps]));
  const holds = health.holds.flatMap((hold) => {
    const steps = held.get(hold.dependency);
    return steps ? { ...hold, steps } : [];
  });
  return { ...health, holds, offline: held.has(EVERY_HOST) };
}
