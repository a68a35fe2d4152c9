import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import postgres from "postgres";
import { findEmbeddedDatabase } from "../../db/embedded/start.js";
import { createTestDatabase, onPostgres } from "./database.js";

export const MAIN = resolve(import.meta.dirname, "../../dist/app/cli/main.js");
export const OPEN_STATES = ["pending", "queued", "running", "retry_wait", "waiting_children"];

/** This process's environment without any of Intake's variables, and kept on loopback. */
export function cleanEnv(variables = {}) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(INTAKE_|TRIGGER_|DATABASE_URL|PORT$)/.test(name),
  );
  const guard = new URL("loopback-only.js", import.meta.url);
  const NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ""} --import=${guard}`;
  return { ...Object.fromEntries(inherited), NODE_OPTIONS, ...variables };
}

export function form(name: string, content: string | Uint8Array, fields = {}) {
  const body = new FormData();
  body.set("file", new Blob([content]), name);
  for (const [field, value] of Object.entries(fields)) body.set(field, value);
  return body;
}

/**
 * Resolves to the first truthy value of `probe`. Unlike `expect.poll`, an error in the probe ends the wait. A state that
 * `lasts` cannot be missed, so it is asked for less and less often, which leaves the processor to the work itself.
 */
export async function until(what: string, probe, timeoutMs = 90_000, { lasts = false } = {}) {
  const deadline = Date.now() + timeoutMs;
  for (let pauseMs = 25; ; pauseMs = lasts ? Math.min(pauseMs * 1.25, 300) : pauseMs) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
    await sleep(pauseMs);
  }
}

/** `intake start` as a real process on throwaway data, with a client for its API. */
export class Product {
  readonly folder = mkdtempSync(join(tmpdir(), "intake-test-"));
  env: Record<string, string>;
  url = "";
  output = "";
  /** The benchmark points this at the last release. */
  main = MAIN;
  process;
  #dropDatabase;

  /** `cwd` is the project to run. In a folder with no trigger.config.ts, that is Intake's own. */
  constructor(
    env: Record<string, string> = {},
    readonly cwd?: string,
  ) {
    this.env = { PORT: "0", INTAKE_DATA_DIR: join(this.folder, "data"), INTAKE_FETCH_ALLOW: "127.0.0.0/8", ...env };
  }

  /** Resolves once it serves, and rejects with its output if it ends first. It can be started again on the same data. */
  async start() {
    if (onPostgres && this.env.DATABASE_URL === undefined) {
      const { url, drop } = await createTestDatabase();
      this.env.DATABASE_URL = url;
      this.#dropDatabase = drop;
    }
    this.output = "";
    // A group of its own, as a terminal would give it.
    const child = spawn(process.execPath, [this.main, "start"], {
      cwd: this.cwd ?? this.folder,
      env: cleanEnv(this.env),
      detached: true,
    });
    this.process = child;
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        this.output = (this.output + chunk).slice(-1_000_000);
      });
    }
    let hasEnded = false;
    const abandon = () => child.kill("SIGKILL");
    process.once("exit", abandon);
    child.once("close", () => {
      process.off("exit", abandon);
      hasEnded = true;
    });
    this.url = await until("Intake to start", () => {
      if (hasEnded) throw new Error(`Intake ended with code ${child.exitCode}:\n${this.output}`);
      return /(http:\/\/(127\.0\.0\.1|localhost):\d+)\)?\n/.exec(this.output)?.[1];
    });
    return this;
  }

  /** Signals the server's group, waits until its children have gone too, and resolves to its exit code. */
  async kill(signal = "SIGKILL") {
    const child = this.process;
    if (child?.exitCode !== null || child.signalCode) return child?.exitCode;
    process.kill(-child.pid, signal);
    return (await once(child, "close"))[0];
  }

  async remove() {
    await this.kill();
    await this.#dropDatabase?.();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  async sql(statement: string, parameters = []) {
    const url = this.env.DATABASE_URL || (await findEmbeddedDatabase(this.env.INTAKE_DATA_DIR));
    const client = postgres(url, { max: 1, prepare: false, onnotice: () => {} });
    return [...(await client.unsafe(statement, parameters).finally(() => client.end()))];
  }

  async call(method: string, path: string, body?: unknown, headers = {}) {
    const isJson = body !== undefined && !(body instanceof FormData);
    const token = this.env.INTAKE_TOKEN;
    const response = await fetch(this.url + path, {
      method,
      headers: {
        ...(isJson && { "content-type": "application/json" }),
        ...(token && { authorization: `Bearer ${token}` }),
        ...headers,
      },
      body: isJson ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    const isJsonReply = response.headers.get("content-type")?.includes("json");
    return { status: response.status, headers: response.headers, body: isJsonReply ? JSON.parse(text) : text };
  }

  /** The body of a reply that must succeed. */
  async ok(method: string, path: string, body?: unknown) {
    const reply = await this.call(method, path, body);
    if (reply.status >= 300) throw new Error(`${method} ${path} gave ${reply.status}: ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  get = (path: string) => this.ok("GET", path);
  item = (id: string) => this.get(`/api/items/${id}`);
  list = async (query = {}) => (await this.get(`/api/items?${new URLSearchParams(query)}`)).items;
  save = async (url: string, rest = {}) => (await this.ok("POST", "/api/items", { url, ...rest })).id;
  upload = async (name: string, content, fields = {}) =>
    (await this.ok("POST", "/api/items", form(name, content, fields))).id;
  act = (id: string, action: string, body?: unknown) => this.ok("POST", `/api/items/${id}/${action}`, body);
  set = (scope: string, record: unknown) => this.ok("PUT", `/api/settings/${scope}`, record);

  async events(id: string, type?: string) {
    const { events } = await this.get(`/api/items/${id}/events`);
    return events.filter((event) => !type || event.type === type);
  }

  /** Waits until `test` holds of the item. In every state on the way, its status must agree with its steps. */
  when(id: string, test, options?) {
    const probe = async () => {
      const item = await this.item(id);
      const roots = item.steps.filter((step) => !step.background && !step.parentId && OPEN_STATES.includes(step.state));
      if (roots.length !== Number(item.status === "processing"))
        throw new Error(`The status is untrue: ${JSON.stringify(item)}`);
      return test(item) && item;
    };
    return until(`${test} of ${id}`, probe, undefined, options);
  }

  settled = (id: string) => this.when(id, ({ status }) => status !== "processing", { lasts: true });
  /** Background steps have ended too. */
  idle = (id: string) =>
    this.when(id, ({ steps }) => !steps.some(({ state }) => OPEN_STATES.includes(state)), { lasts: true });
}
