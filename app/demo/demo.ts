import { availableParallelism } from "node:os";
import { Client } from "../cli/client.js";
import { readConfig } from "../server/config.js";
import { startServer } from "../server/server.js";
import { ARTICLES } from "./articles.js";
import { drawCover } from "./covers.js";
import { scannedPdf, textPdf } from "./pdfs.js";
import { startSite } from "./site.js";
import { CRASH_AFTER_SECONDS, OUTAGE_SECONDS, RETRY_AFTER_SECONDS, TROUBLES } from "./troubles.js";

/** The default of a second would be over before anyone has opened the page. */
const BACKOFF_MS = 8000;
/** More cores read more pages at once, and the scan should be seen in progress. */
const SCAN = { title: "Field notes, scanned", pages: 24 * Math.min(availableParallelism(), 8) };

const IMPORTED = ["sourdough", "swifts", "tides", "ink"] satisfies (keyof typeof ARTICLES)[];

const guide = (url: string) => `
  The demo is running at ${url}

  Open it now. In the next minute:

  Retries     "${ARTICLES.tides.title}" gets two 503s. It never shows Failed, and then it completes.
  A wait      "${ARTICLES.trains.title}" gets a 429, and waits the ${RETRY_AFTER_SECONDS} s that Retry-After asks for.
  An outage   The site of an import is down for ${OUTAGE_SECONDS} s. Its links wait while one at a time tries the
              site, and then all complete. Press "Try now" or "Give up" on a card, if you like.
  A crash     The worker that reads "${ARTICLES.lighthouse.title}" is killed after ${CRASH_AFTER_SECONDS} s. No hook runs,
              so the reaper fails the item. Press Retry, and it completes.
  A scan      "${SCAN.title}" is read page by page, by child steps.
  Failures    A 404, a bot check and others fail at once, each with its reason. One site fails all three attempts.

  Or from another terminal:  npx --no-install intake list --all --url ${url}

  Ctrl-C ends the demo and deletes its data.
`;

/** Runs until `ended` settles. Every item is saved through the API, as a user's would be. */
export async function runDemo(ended: Promise<Error | undefined>, onFatal: (error: Error) => void): Promise<void> {
  const server = await startServer(readConfig(), onFatal);
  const site = await startSite();
  try {
    const client = new Client({ url: server.url });
    await client.call("PUT", "/api/settings/classify-url", { backoffMs: BACKOFF_MS });
    console.log(guide(server.url));
    const error = await Promise.race([ended, fill(client, site.origin).then(() => ended)]);
    if (error) throw error;
  } finally {
    await server.stop();
    site.close();
  }
}

/** The newest item is shown first, so those worth watching come last. */
async function fill(client: Client, site: string): Promise<void> {
  const save = (path: string, title?: string) => client.call("POST", "/api/items", { url: site + path, title });
  const upload = (name: string, bytes: Buffer, title: string) => {
    const form = new FormData();
    form.set("title", title);
    form.set("file", new File([new Uint8Array(bytes)], name));
    return client.call("POST", "/api/items", form);
  };
  const articles = Object.entries(ARTICLES);
  const texts = articles.map(([, article]) => article);

  for (const [name, { title }] of Object.entries(TROUBLES.lasting)) await save(`/${name}`, title);
  await upload("cut-short.pdf", textPdf(texts).subarray(0, 200), "A PDF that was cut short");
  await upload("reader.pdf", textPdf(texts), "The Slow Almanac, collected");
  await upload("hills.jpg", await drawCover(articles.length), "Hills at dusk");
  for (const [name] of articles) if (!(name in TROUBLES.passing)) await save(`/${name}`);
  for (const [name, { title }] of articles) if (name in TROUBLES.passing) await save(`/${name}`, title);
  await importArchive(client, site);
  await upload("field-notes.pdf", await scannedPdf(texts, SCAN.pages), SCAN.title);
}

function importArchive(client: Client, site: string): Promise<unknown> {
  // Holds go by host, so under another name the site can be down while it answers the other links.
  const archive = `http://localhost:${new URL(site).port}/archive`;
  const rows = IMPORTED.map((name) => `${archive}/${name},"From the archive: ${ARTICLES[name].title}"`);
  const form = new FormData();
  form.set("file", new File([["url,title", ...rows].join("\n")], "archive.csv"));
  return client.call("POST", "/api/imports", form);
}
