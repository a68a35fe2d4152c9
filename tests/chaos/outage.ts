import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../support/product.js";
import { reply, startSite } from "../support/site.js";
import { audit } from "./audit.js";
import type { Link } from "./flaky-web.js";
import type { Stage } from "./stage.js";

/** Stops PostgreSQL under a queue of items, asks the API all the while, and then touches nothing until they are done. */
export async function runOutage(stage: Stage, { items, seconds }: { items: number; seconds: number }) {
  const { product, cluster, sql } = stage;
  const site = await startSite();
  const saved = new Map<string, Link>();
  const wrongAnswers: string[] = [];
  const answerTimes: number[] = [];

  async function ask(method: string, path: string, isRight, body?: unknown) {
    const askedAt = performance.now();
    const answer = await product.call(method, path, body);
    answerTimes.push(performance.now() - askedAt);
    if (!isRight(answer)) wrongAnswers.push(`${method} ${path} gave ${answer.status}`);
  }
  const isRefusal = ({ status, body }) => status === 503 && body.error.code === "database_unavailable";

  let caught: number;
  try {
    // Paused, so that the workers do not empty the queue as fast as it fills.
    await product.set("all", { paused: true });
    for (let index = 0; index < items; index++) {
      const word = `marker${index}x`;
      const link = { ...site.address(reply.article({ word })), word };
      saved.set(await product.save(link.url), link);
    }
    await product.set("all", {});
    await until("the engine to have the queue", async () => {
      const [row] = await sql`
        select bool_or(attempts > 0) and not bool_or(state = 'pending' and task = 'classify-url') as ready from intake.steps`;
      return row.ready;
    });
    caught = (await stage.progress()).processing;

    await cluster.stop("immediate");
    for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(500)) {
      await ask("GET", "/healthz", isRefusal);
      await ask("GET", "/api/items", isRefusal);
      await ask("POST", "/api/items", isRefusal, { url: `${site.origin}/unsaved` });
      await ask("GET", "/metrics", ({ status, body }) => status === 200 && /^intake_database_up 0$/m.test(body));
    }
    await cluster.start();
    await stage.comeToRest();
  } finally {
    site.close();
  }

  const failures = await sql`select distinct item_id from intake.events where type = 'failed'`;
  const [{ repeated }] = await sql`select count(*)::int as repeated from intake.steps where attempts > 1`;
  const [{ completed }] = await sql`select count(*)::int as completed from intake.items where status = 'completed'`;
  return {
    faults: {
      ...(await audit(sql, saved, stage.receiver.heard)),
      "items that failed": failures.map((row) => row.item_id),
      "wrong answers in the outage": wrongAnswers,
    },
    facts: {
      "items open when it began": caught,
      "items completed": completed,
      "steps that took a second attempt": repeated,
      "answers in the outage": answerTimes.length,
      "slowest answer, in ms": Math.ceil(Math.max(...answerTimes)),
    },
  };
}
