// Races every pair of a user's actions on one item, through the real server. Each original is an edition with a number
// of its own, which its text and its picture carry too, so whatever is mixed up or lost shows.
//
// The seed decides how the item starts, which action is first, and how far that gets before the second is sent.
// Set FUZZ_SEED to look further.
import fc from "fast-check";
import sharp from "sharp";
import { afterAll, beforeAll, test } from "vitest";
import { photo } from "../../support/files.js";
import { FUZZ } from "../../support/fuzz.js";
import { form, Product, until } from "../../support/product.js";
import { articleHtml, type Reply, reply, startSite } from "../../support/site.js";

const product = new Product({ INTAKE_WORKERS: "2" });
const site = await startSite();
beforeAll(() => product.start());
afterAll(() => {
  site.close();
  return product.remove();
});

const download = async (path) => Buffer.from(await (await fetch(product.url + path)).arrayBuffer());
const editionIn = (text) => Number(/edition(\d+)/.exec(text)?.[1]);

/** The edition of a notice that stands in place of the article. It has no picture. */
const NOTICE = 0;

/** A picture's width tells its edition. */
const BASE_WIDTH = 200;
const pictureOf = (edition: number) => photo({ width: BASE_WIDTH + edition, height: 150, seed: edition });
const pageOf = (edition: number, source: string) =>
  articleHtml({ word: `edition${edition}</p><img src="${source}" width="900" height="600"><p>` });

/** One item, and what the server has acknowledged about it. */
class Subject {
  id = "";
  editions = 0;
  /** The editions that were handed over and accepted, in the order of the replies. */
  uploads: number[] = [];
  notes: string[] = [];
  hasCover = false;
  kind: string | undefined;
  /** What the site gives to the next request in place of a new edition. */
  mishap: Reply | undefined;
  url = site.address(async (response, request) => {
    const { mishap } = this;
    this.mishap = undefined;
    if (mishap) return mishap(response, request);
    const edition = ++this.editions;
    const picture = site.address(reply.body(await pictureOf(edition), "image/jpeg"));
    reply.body(pageOf(edition, picture.url), "text/html")(response, request);
  }).url;

  /** Whether it was accepted. An action may be refused as a conflict or for want of a version, and in no other way. */
  async send(method: string, path: string, body?) {
    const { status, body: answer } = await product.call(
      method,
      path.startsWith("/") ? path : `/api/items/${this.id}/${path}`,
      body,
    );
    if (status < 300) return true;
    if (status === 409 || /has no version/.test(answer.error.message)) return false;
    throw new Error(`${path} gave ${status}: ${JSON.stringify(answer)}`);
  }

  async replace() {
    const edition = ++this.editions;
    const embedded = `data:image/jpeg;base64,${(await pictureOf(edition)).toString("base64")}`;
    await product.ok("PUT", `/api/items/${this.id}/file`, form("page.html", pageOf(edition, embedded)));
    this.uploads.push(edition);
  }

  idle = () => product.idle(this.id);
  versions = async () => (await product.get(`/api/items/${this.id}/versions`)).versions;

  async save() {
    this.id = await product.save(this.url);
  }

  /** The editions of what the item shows. */
  async shown() {
    const { text, originalUrl } = await this.idle();
    const { html } = await product.get(`/api/items/${this.id}/reader`);
    const [, path] = /<img src="([^"]+)"/.exec(html) ?? [];
    return {
      text: editionIn(text),
      reader: editionIn(html),
      original: editionIn(String(await download(originalUrl))),
      picture: path && (await sharp(await download(path)).metadata()).width - BASE_WIDTH,
    };
  }
}

const ACTIONS: Record<string, (it: Subject) => Promise<unknown>> = {
  replace: (it) => it.replace(),
  "read again": (it) => it.send("POST", "read-again"),
  reprocess: (it) => it.send("POST", "reprocess"),
  "bulk reprocess": (it) => it.send("POST", "/api/reprocess", { itemIds: [it.id] }),
  restore: (it) => it.send("POST", "versions/1/restore"),
  keep: (it) => it.send("POST", "keep"),
  discard: (it) => it.send("POST", "discard"),
  retry: (it) => it.send("POST", "retry"),
  cancel: (it) => it.send("POST", "cancel"),
  async reassign(it) {
    if (await it.send("POST", "reassign", { kind: "webpage" })) it.kind = "webpage";
  },
  async "swap the cover"(it) {
    if (await it.send("PUT", "cover", form("mine.jpg", await photo({ width: 64, height: 48 })))) it.hasCover = true;
  },
  async "save again"(it) {
    const note = `Note ${it.notes.length + 1}.`;
    it.notes.push(note);
    await it.send("POST", "/api/items", { url: it.url, note });
  },
};

const STARTS: Record<string, (it: Subject) => Promise<unknown>> = {
  "being read": (it) => it.save(),
  "being replaced": (it) =>
    it
      .save()
      .then(it.idle)
      .then(() => it.replace()),
  "with two versions": (it) =>
    it
      .save()
      .then(it.idle)
      .then(() => ACTIONS.reprocess(it))
      .then(it.idle),
  async failed(it) {
    it.mishap = reply.status(404);
    await it.save().then(it.idle);
  },
  async "with a refused refetch"(it) {
    await it.save().then(it.idle);
    it.mishap = reply.body(`<title>Moved</title><p>The club has moved, says edition${NOTICE}.</p>`, "text/html");
    await ACTIONS.reprocess(it).then(it.idle);
  },
};

/** These two actions are refused on any other start. */
const START_FOR = { retry: "failed", keep: "with a refused refetch" };

/** The second action is sent with the first, after its reply, as the last step begins, or over and over until it is taken. */
const TIMINGS = ["at once", "after the reply", "at the last step", "until accepted"];

const names = Object.keys(ACTIONS);
const pairs = names.flatMap((one, index) => names.slice(index).map((other) => [one, other]));
const draws = fc.sample(
  fc.noBias(fc.tuple(fc.boolean(), fc.constantFrom(...Object.keys(STARTS).slice(0, 3)), fc.constantFrom(...TIMINGS))),
  { seed: FUZZ.seed, numRuns: pairs.length },
);
const races = pairs.map((pair, index) => {
  const [isSwapped, start, timing] = draws[index];
  const [first, second] = isSwapped ? pair.toReversed() : pair;
  return { first, second, timing, start: START_FOR[first] ?? START_FOR[second] ?? start };
});

async function race(it: Subject, { first, second, timing }) {
  const sent = ACTIONS[first](it);
  if (timing !== "at once") await sent;
  if (timing === "at the last step")
    await product.when(it.id, ({ activity }) => !activity || activity.task === "enrich-item");
  const sendSecond = async () =>
    (await ACTIONS[second](it)) !== false || timing !== "until accepted" || !(await product.item(it.id)).activity;
  await Promise.all([sent, until(second, sendSecond)]);
}

test.concurrent.for(races)("$first, then $second $timing, on an item $start", async (drawn, { expect }) => {
  const it = new Subject();
  await STARTS[drawn.start](it);
  const before = await it.versions();
  const earlierUploads = it.uploads.length;
  await race(it, drawn);
  const has = (action: string) => drawn.first === action || drawn.second === action;
  if ((await it.idle()).status === "failed") await product.act(it.id, "retry");

  const item = await it.idle();
  expect(item).toMatchObject({ status: "completed", forcedKind: it.kind ?? null });
  const unexpected = item.steps.filter(
    ({ failure }) => failure && !["cancelled", "source_not_found"].includes(failure.reason),
  );
  expect(unexpected).toEqual([]);
  expect(item.note?.split("\n\n").sort() ?? []).toEqual(it.notes);
  expect(item.coverUrl !== item.foundCoverUrl).toBe(it.hasCover);

  const editions = [];
  for (const { id, isCurrent } of await it.versions()) {
    if (!isCurrent) await product.act(it.id, `versions/${id}/restore`);
    const shown = await it.shown();
    const { text: edition } = shown;
    expect(shown).toEqual({
      text: edition,
      reader: edition,
      original: edition,
      picture: edition === NOTICE ? undefined : edition,
    });
    editions.push(edition);
  }
  expect(editions).toEqual(expect.arrayContaining(before.map(({ opening }) => editionIn(opening))));

  // Only a later replacement or a cancel may drop a replacement, and only Restore may put another version before it.
  if (it.uploads.length === 0 || has("cancel")) return;
  const last = has("replace") ? it.uploads.slice(earlierUploads) : it.uploads;
  expect((has("restore") ? editions : editions.slice(0, 1)).some((edition) => last.includes(edition))).toBe(true);
});
