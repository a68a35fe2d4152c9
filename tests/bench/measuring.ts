import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import postgres from "postgres";
import { Product } from "../support/product.js";

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export async function secondsOf(work: () => Promise<unknown>) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** The median time of `times` calls, after a few that warm up. */
export async function typicalMs(times: number, work: (n: number) => Promise<unknown>) {
  const taken = [];
  for (let n = 0; n < times + 5; n++) taken.push(1000 * (await secondsOf(() => work(n))));
  return median(taken.slice(5));
}

const statOf = (pid: number | string) => readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");

/** The CPU time so far of a process and all below it, those that have ended included. It reads Linux's /proc. */
export function cpuMsOf(pid: number | string): number {
  try {
    const ticks = statOf(pid).slice(11, 15).map(Number);
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
    return [...ticks.map((count) => count * 10), ...children.map(cpuMsOf)].reduce((sum, ms) => sum + ms);
  } catch {
    // It has just ended, and its parent has its time.
    return 0;
  }
}

/** The process of a cluster on this machine that all its others are below. */
export async function postmasterOf(cluster: string): Promise<string> {
  const sql = postgres(cluster, { max: 1 });
  const [{ pid }] = await sql`select pg_backend_pid() as pid`;
  const parent = statOf(pid)[1];
  await sql.end();
  return parent;
}

/** Prints a figure beside its target. A miss makes the exit code 1. */
export function report(what: string, figure: number, target: { atLeast: number } | { atMost: number }, detail: string) {
  const isMet = "atLeast" in target ? figure >= target.atLeast : figure <= target.atMost;
  const bound = "atLeast" in target ? `≥ ${target.atLeast}` : `≤ ${target.atMost}`;
  if (!isMet) process.exitCode = 1;
  console.log(
    `${isMet ? "met " : "MISS"}  ${what.padEnd(58)} ${figure.toFixed(2).padStart(7)}  ${bound.padEnd(7)} ${detail}`,
  );
}

export async function newDatabase(cluster: string) {
  const name = `bench_${randomUUID().slice(0, 8)}`;
  const sql = postgres(cluster, { max: 1 });
  await sql.unsafe(`create database ${name}`).finally(() => sql.end());
  return new URL(name, cluster).href;
}

export const DATABASES = ["PostgreSQL", "embedded"];

export const variablesFor = async (database: string, cluster: string) => ({
  DATABASE_URL: database === "embedded" ? "" : await newDatabase(cluster),
});

export async function withProduct<Result>(env, use: (product: Product) => Promise<Result>, cwd?: string) {
  const product = new Product(env, cwd);
  try {
    return await use(await product.start());
  } finally {
    await product.remove();
  }
}

/** Calls `work` on each value, a few at a time, as a busy client would. */
export async function inParallel<Value>(values: Value[], work: (value: Value) => Promise<unknown>) {
  const left = values.values();
  await Promise.all(
    Array.from({ length: 4 }, async () => {
      for (const value of left) await work(value);
    }),
  );
}

export async function drained(product: Product) {
  while ((await product.list({ status: "processing", limit: 1 })).length > 0) await sleep(150);
}
