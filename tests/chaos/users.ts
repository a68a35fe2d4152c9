import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../support/product.js";
import { createDice } from "./dice.js";
import type { Link } from "./flaky-web.js";
import type { Stage } from "./stage.js";

/** Users of the API who do not give up: what a kill or a 503 cuts off, they ask for again. */
export function createUsers({ product, sql }: Stage, seed: number) {
  const dice = createDice(seed, "users");
  /** Every item that the API has acknowledged, and that nobody has asked it to delete. */
  const saved = new Map<string, Link>();
  const done = { "Retries sent": 0, "Retries won": 0, requeues: 0, cancels: 0, "re-runs": 0, deletions: 0 };
  const serverErrors: string[] = [];

  const call = (method: string, path: string, body?: unknown) =>
    until(`an answer to ${method} ${path}`, async () => {
      const answer = await product.call(method, path, body).catch(() => undefined);
      if (answer?.status === 500) serverErrors.push(`${method} ${path}`);
      return answer?.status < 500 ? answer : sleep(200);
    });

  async function save(link: Link, { bulk }: { bulk: boolean }) {
    const { status, body } = await call("POST", "/api/items", { url: link.url, bulk });
    if (status >= 300) throw new Error(`${link.url} was refused: ${JSON.stringify(body)}`);
    saved.set(body.id, link);
  }

  const act = async (id: string, action: string) =>
    Number((await call("POST", `/api/items/${id}/${action}`)).status === 202);

  async function retry(id: string) {
    const won = await act(id, "retry");
    done["Retries sent"]++;
    done["Retries won"] += won;
  }

  async function requeue(id: string) {
    const { body } = await call("POST", "/api/requeue", { itemIds: [id] });
    done.requeues += body.requeued.length;
  }

  async function idsOf(status: string): Promise<string[]> {
    const rows = await sql`select id from intake.items where status = ${status} order by seq desc limit 200`;
    return rows.map(({ id }) => id).filter((id) => saved.has(id));
  }

  /** Several Retries and a requeue at once on a failed item and on one at work, and now and then another action. */
  async function hammer() {
    const [failed, processing, completed] = (await Promise.all(["failed", "processing", "completed"].map(idsOf))).map(
      dice.pick,
    );
    const targets = [failed, processing].filter(Boolean);
    // A requeue reads before it claims, so without a head start it would always lose.
    const headStartMs = dice.below(100);
    const lateRetry = (id: string) => sleep(headStartMs).then(() => retry(id));
    await Promise.all(targets.flatMap((id) => [requeue, lateRetry, lateRetry, lateRetry].map((send) => send(id))));

    if (processing && dice.chance(0.1)) done.cancels += await act(processing, "cancel");
    if (completed && dice.chance(0.1)) done["re-runs"] += await act(completed, "reprocess");
    if (processing && dice.chance(0.02) && saved.size > 50) {
      saved.delete(processing);
      await call("DELETE", `/api/items/${processing}`);
      done.deletions++;
    }
  }

  /** Retries each failed item whose link is not dead, and returns how many there were. */
  async function retryWhatCanSucceed(): Promise<number> {
    const failed = await sql`select id from intake.items where status = 'failed'`;
    const hopeful = failed.filter(({ id }) => saved.get(id)?.word);
    for (const { id } of hopeful) await retry(id);
    return hopeful.length;
  }

  return { saved, done, serverErrors, save, hammer, retryWhatCanSucceed };
}
