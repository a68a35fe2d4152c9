import { setTimeout as sleep } from "node:timers/promises";
import { photo, scannedPdf } from "../support/files.js";
import { type Reply, reply, startSite } from "../support/site.js";
import { createDice } from "./dice.js";

const HOSTS = 8;
/** Of every 50 links. The rest are plain articles. */
const MIX = { scan: 1, gone: 2, product: 4, illustrated: 5 };
const SCAN_PAGES = 9;

const FAULTS: Reply[] = [
  reply.status(500),
  reply.status(503),
  reply.status(429, { "retry-after": "1" }),
  (response) => response.destroy(),
  (response) =>
    response
      .writeHead(200, { "content-type": "text/html", "content-length": 9999 })
      .write("<p>Cut", () => response.destroy()),
];

export type Link = {
  url: string;
  /** When each request for it came. */
  requests: number[];
  /** How many of them the ledger has forgotten, in a rollback. */
  forgotten?: number;
  /** A word that the item's text must have. A link without one is dead for good. */
  word?: string;
};

/** Sites on loopback with `count` links: articles, products whose picture is missing, scans and dead links. */
export async function startFlakyWeb(seed: number, count: number) {
  const dice = createDice(seed, "web");
  const sites = await Promise.all(Array.from({ length: HOSTS }, (_, index) => startSite(`127.0.0.${index + 1}`)));
  const cover = reply.body(await photo({ width: 96, height: 64 }), "image/jpeg");
  const scan = reply.body(await scannedPdf(Array(SCAN_PAGES).fill("harbour")), "application/pdf");

  /** Most addresses answer at once or soon. Some fail more often than a step has attempts, and so need a Retry. */
  function flaky(answer: Reply) {
    const faults = Array.from({ length: dice.pick([0, 0, 0, 0, 0, 0, 1, 1, 2, 4]) }, () => dice.pick(FAULTS));
    const delayMs = dice.chance(0.1) ? dice.below(500) : 0;
    return dice.pick(sites).address(...faults, (...exchange) => sleep(delayMs).then(() => answer(...exchange)));
  }
  const picture = (answer: Reply) => `<meta property="og:image" content="${flaky(answer).url}">`;
  const article = (word: string, head = "") => ({ ...flaky(reply.article({ word, head })), word });

  const makers = {
    article,
    illustrated: (word: string) => article(word, picture(cover)),
    product: (word: string) =>
      article(word, `<meta property="og:type" content="product">${picture(reply.status(404))}`),
    scan: () => ({ ...flaky(scan), word: "harbour" }),
    gone: () => flaky(reply.status(404)),
  };
  const kinds = Object.entries(MIX).flatMap(([kind, share]) => Array(share).fill(kind));
  const links: Link[] = Array.from({ length: count }, (_, index) =>
    makers[kinds[index % 50] ?? "article"](`marker${index}x`),
  );
  return {
    links: dice.shuffle(links),
    close() {
      for (const site of sites) site.close();
    },
  };
}
