// The longest wait of a cheap request while the server works on one item at the limits.
import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { pdf } from "../support/files.js";
import { form, type Product, until } from "../support/product.js";
import { DATABASES, report, variablesFor, withProduct } from "./measuring.js";

const TARGET_MS = 100;
const MEGABYTE = 2 ** 20;

/** Numbered pieces, up to nearly this size. */
function fill(megabytes: number, piece: (n: number) => string) {
  const pieces = [];
  for (let size = 0; size < megabytes * MEGABYTE - 1000; size += Buffer.byteLength(pieces.at(-1))) {
    pieces.push(piece(pieces.length));
  }
  return pieces.join("");
}

const sentence = (n: number) =>
  `The keeper’s boat ${n % 9973} left the harbour at ${n % 24} and came back with ${(n * 7919) % 1009} crates. `;
const row = (n: number) =>
  `<tr><td>Boat ${n}</td><td>${n % 24}</td><td><a href="/boats/${n}">${n % 1009}</a></td></tr>`;
const pdfPage = (page: number) =>
  Array.from({ length: 38 }, (_, n) => sentence(page * 38 + n).replace("’", "'")).join("\n");

/** Each ends with the word that is searched for, so that all of it must be looked through. */
const ITEMS = {
  "table.html": () =>
    `<title>Boats</title><table><tr><th>Boat<th>Hour<th>Crates${fill(3.5, row)}</table><p>A lighthouse`,
  "log.txt": () => `${fill(20, (n) => `${sentence(n)}\n${n % 5 ? "" : "\n"}`)}A lighthouse`,
  "scan.pdf": () => pdf(["A lighthouse"], { attachments: { "scan.bin": randomBytes(95 * MEGABYTE) } }),
  "book.pdf": () => pdf([...Array.from({ length: 1999 }, (_, page) => pdfPage(page)), "A lighthouse"]),
};

/** Asks again and again, in a thread of its own, and answers each message with the longest wait since the last. */
const PROBE = `
  const { parentPort, workerData } = require("node:worker_threads");
  let longest = 0;
  let isAsked = false;
  parentPort.on("message", () => (isAsked = true));
  (async () => {
    for (;;) {
      const start = performance.now();
      await (await fetch(workerData.url, workerData)).arrayBuffer();
      longest = Math.max(longest, performance.now() - start);
      if (isAsked) parentPort.postMessage(longest);
      if (isAsked) [longest, isAsked] = [0, false];
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  })();`;

async function longestWaits(product: Product) {
  const headers = { authorization: `Bearer ${product.env.INTAKE_TOKEN}` };
  const { token } = await product.ok("POST", "/api/tokens", { name: "reader", owner: "ada" });
  const asOwner = async (method: string, path: string, body?: FormData) => {
    const reply = await fetch(product.url + path, { method, body, headers: { authorization: `Bearer ${token}` } });
    if (!reply.ok) throw new Error(`${method} ${path} gave ${reply.status}: ${await reply.text()}`);
    return reply.text();
  };
  const small = await product.upload("note.txt", "A short note.");
  await product.idle(small);

  const probe = new Worker(PROBE, { eval: true, workerData: { url: `${product.url}/api/items/${small}`, headers } });
  const longestSince = async () => {
    probe.postMessage("longest");
    return (await once(probe, "message"))[0];
  };
  const waits = { storing: [], serving: [] };
  async function during(kind: keyof typeof waits, what: string, work: () => Promise<unknown>) {
    await longestSince();
    await work();
    waits[kind].push({ what, ms: await longestSince() });
  }

  for (const [name, make] of Object.entries(ITEMS)) {
    const body = form(name, make());
    let id: string;
    await during("storing", name, async () => {
      ({ id } = JSON.parse(await asOwner("POST", "/api/items", body)));
      const hasEnded = async () => (await product.list({ ids: id, status: "processing" })).length === 0;
      await until(`${name} to be read`, hasEnded, 300_000);
    });
    const item = `/api/items/${id}`;
    const ofItem = [
      "",
      "/reader",
      "/reader?q=lighthouse",
      "/matches?q=harbour+lighthouse",
      "/versions",
      "/events",
      "/file",
    ];
    const others = ["/api/items?q=harbour+lighthouse", '/api/items?q="a lighthouse"', "/api/export?format=json"];
    for (const path of [...ofItem.map((part) => item + part), ...others]) {
      await during("serving", `GET ${path.replace(id, name)}`, () => asOwner("GET", path));
    }
    await during("serving", `trashing ${name}`, () => asOwner("POST", `${item}/trash`));
    await during("storing", `deleting ${name}`, () => asOwner("DELETE", "/api/trash"));
  }
  await probe.terminate();
  return waits;
}

export async function measure({ cluster }) {
  for (const database of DATABASES) {
    const env = { ...(await variablesFor(database, cluster)), INTAKE_TOKEN: randomUUID() };
    for (const [kind, waits] of Object.entries(await withProduct(env, longestWaits))) {
      const [{ ms, what }] = waits.toSorted((a, b) => b.ms - a.ms);
      report(`Longest hold-up in ${kind} one item, ${database}, ms`, ms, { atMost: TARGET_MS }, what);
    }
  }
}
