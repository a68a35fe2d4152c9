import { expect, test } from "vitest";
import { linksIn } from "../../../app/dashboard/saving/links-in.js";
import { readSharedLink } from "../../../app/dashboard/saving/shared-link.js";
import { describeActivity } from "../../../app/dashboard/words/activity.js";
import { alarmsOf } from "../../../app/dashboard/words/health.js";
import { outwardLink, titleOf } from "../../../app/dashboard/words/naming.js";
import { readProblems } from "../../../app/dashboard/words/problems.js";
import { adviseOn, describeReason } from "../../../app/dashboard/words/reasons.js";
import { isWorthShowing } from "../../../app/dashboard/words/summary.js";
import { splitTags } from "../../../app/dashboard/words/tags.js";
import { clockTime } from "../../../app/dashboard/words/time.js";

const now = Date.parse("2026-03-01T14:00:00Z");
const after = (ms: number) => new Date(now + ms).toISOString();
const healthy = {
  reachable: true,
  pickingUpWork: true,
  awaitingDeploy: [],
  paused: [],
  exemptFromPause: [],
  holds: [],
  diskFull: false,
};
const holdsOf = (...names) => names.map((dependency) => ({ dependency, until: after(1000) }));
const retrying = { state: "retry_wait", lastFailure: { reason: "source_blocked", message: "It said no." } };

test.each([
  [{ state: "running" }, "Fetching the page"],
  [{ state: "running", task: "send-invoice" }, "Running send-invoice"],
  [{ ...retrying, nextRunAt: after(3200) }, "Attempt 2 of 3, next in 4 s"],
  [{ ...retrying, nextRunAt: after(-1) }, "Attempt 2 of 3, about to start"],
  [
    { ...retrying, nextRunAt: after(300_000), waitWasRequested: true },
    `The site asked us to wait until ${clockTime(after(300_000))}`,
  ],
  [{ state: "waiting_children", progress: { pagesRead: 11, pages: 40 } }, "Reading page 12 of 40"],
  [{ state: "waiting_children", progress: { pagesRead: 40, pages: 40 } }, "Reading page 40 of 40"],
  [{ state: "queued", awaitingDeploy: true }, "Waiting for a deploy"],
  [{ state: "pending", engine: { paused: ["classify-url"] } }, "Paused"],
  [{ ...retrying, nextRunAt: after(3200), engine: { paused: ["all"] } }, "Paused"],
  [{ state: "queued", engine: { paused: ["all"], exemptFromPause: ["classify-url"] } }, "Waiting for a worker"],
  [{ state: "queued", hold: { dependency: "model-server", until: after(1) } }, "Waiting for the model server"],
  [{ state: "pending", bulk: true, engine: { paused: ["enrich-item"] } }, "Waiting its turn"],
])("the activity %j reads as %j", ({ progress, engine, ...step }, headline) => {
  const activity = { task: "classify-url", attempts: 1, maxAttempts: 3, ...step };
  expect(describeActivity({ activity, progress }, now, { ...healthy, ...engine }).headline).toBe(headline);
});

test.each([
  [{}, []],
  [{ reachable: false, problem: "It refused." }, ["The engine cannot be reached."]],
  [
    { awaitingDeploy: ["enrich-item"], holds: holdsOf("a.example", "*") },
    ["Waiting for a deploy.", "Waiting for the connection."],
  ],
  [{ holds: holdsOf("a", "b", "c", "d") }, ["Waiting for a, b, and 2 others."]],
  [{ paused: ["all"], exemptFromPause: ["ocr-pages"] }, ["Processing is paused, except for ocr-pages."]],
  [{ paused: ["import-pdf", "ocr-pages"] }, ["Paused: import-pdf and ocr-pages."]],
])("the health %j raises %j", (health, headlines) => {
  expect(alarmsOf({ ...healthy, ...health }).map(({ headline }) => headline)).toEqual(headlines);
});

test("an application's own reason is put into words, even one that every object has", () => {
  expect(describeReason("card_declined").headline).toBe("Card declined");
  expect(describeReason("constructor").headline).toBe("Constructor");
});

test("no title or outward link holds a password, and only web links lead out", () => {
  const url = "https://reader:hunter2@example.com/a";
  expect([titleOf({ url, title: null }), titleOf({ url, title: url }), outwardLink(url)]).toEqual([
    "example.com/a",
    "https://reader:***@example.com/a",
    "https://example.com/a",
  ]);
  expect(outwardLink("javascript:alert(1)")).toBeUndefined();
});

test.each([
  [" example.com/a \r\n\r\nhttps://example.com/b\nexample.com/a", ["example.com/a", "https://example.com/b"]],
  ["See https://example.com/a, or (https://example.com/b).", ["https://example.com/a", "https://example.com/b"]],
  ["Read https://example.com/Mercury_(planet)!", ["https://example.com/Mercury_(planet)"]],
  ["Links:\n#comment.txt\nThanks.\nhttps://example.com", ["https://example.com"]],
  ["https://example.com/annual report.pdf", ["https://example.com/annual report.pdf"]],
  ["https://example.com/1,\nwww.example.com/x - a title", ["https://example.com/1", "www.example.com/x"]],
  ["看https://example.com/x，很好。", ["https://example.com/x"]],
  ["https://example.com/你好，世界", ["https://example.com/你好，世界"]],
  ["see [https://example.com/x](https://example.com/x) now", ["https://example.com/x"]],
  ["only some words", []],
  ["Read this:\nhttps://example.com/a.\nexample.com/b.", ["https://example.com/a", "example.com/b"]],
  ["(https://example.com/a).", ["https://example.com/a"]],
  ["https://example.com/wiki/Washington,_D.C.", ["https://example.com/wiki/Washington,_D.C."]],
  ["report.pdf\nIMG_0042.JPG\n3.14\ne.g.\nme@example.com", []],
  ["notes.md\nbackup.zip\nbackup.tar.gz\nmail.eml", []],
  ["obsidian.md/help", ["obsidian.md/help"]],
  ...["ببین @، خوب است", "دیدی @؟", "देखो @।", "見て（@）", "Read @—it is good", "Read **@**.", "Open `@` now"].map(
    (text) => [text.replace("@", "https://example.com/x"), ["https://example.com/x"]],
  ),
  ["see https://example.com/?a[] [or https://example.com/b]", ["https://example.com/?a[]", "https://example.com/b"]],
  ["example.com/report.pdf", ["example.com/report.pdf"]],
])("the links in %j are %j", (text, links) => {
  expect(linksIn(text)).toEqual(links);
});

test.each([
  ["?url=https%3A%2F%2Fa.example%2F%3Fq%3Da%2520b.&tags=x", { url: "https://a.example/?q=a%20b.", tags: "x" }],
  ["?url=https://a.example/%3Fv%3D1%26t%3D2", { url: "https://a.example/?v=1&t=2" }],
  ["?url=https%3A%2F%2Fa.example%2F1+worth+a+read", { url: "https://a.example/1", note: "worth a read" }],
  [
    "?tags=x&url=https://a.example/?v=a+b%26&t=2&title=Hi#end",
    { url: "https://a.example/?v=a+b%26&t=2&title=Hi#end", title: "Hi", tags: "x" },
  ],
  ["?url=https://a.example/1&title=Why?&tags=x", { url: "https://a.example/1", title: "Why?", tags: "x" }],
  ["?url=https://a.example/1 worth a read", { url: "https://a.example/1", note: "worth a read" }],
  ["?url=https://a.example/?v=1&t=2 très bien.", { url: "https://a.example/?v=1&t=2", note: "très bien." }],
  ["?url=https://a.example/#end worth a read", { url: "https://a.example/#end", note: "worth a read" }],
  ["?url=https://a.example/annual%20report.pdf", { url: "https://a.example/annual%20report.pdf" }],
  ["?url=https://a.example/?q=spring%20tide&page=2", { url: "https://a.example/?q=spring%20tide&page=2" }],
  ["?url=https://a.example/?q=spring%20tide", { url: "https://a.example/?q=spring%20tide" }],
  ["?url=www.a.example/?v=1&t=2", { url: "www.a.example/?v=1&t=2" }],
  ["?title=Tides&text=Tides+https%3A%2F%2Fa.example%2F1.", { url: "https://a.example/1", title: "Tides" }],
  ["?url=https%3A%2F%2Fa.example%2F1&text=High+water", { url: "https://a.example/1", note: "High water" }],
])("/add%s fills in %j", (address, fields) => {
  const { search, hash } = new URL(address, "https://intake.example/add");
  expect(readSharedLink(search, hash)).toEqual({ title: "", tags: "", note: "", ...fields });
});

test.each([
  ["Smith, John,new", ["Smith, John", "new"]],
  ["old, Smith, Johnson", ["old", "Smith", "Johnson"]],
])("typing %j over a tag with a comma gives %j", (typed, tags) => {
  expect(splitTags(typed, ["old", "Smith, John"])).toEqual(tags);
});

test("advice names only what can be done to the item", () => {
  const failure = { reason: "source_blocked", message: "No." };
  const remedyFor = (url, hasContent) => adviseOn(failure, { url, hasContent }).remedy;
  expect([remedyFor("http://127.0.0.1/", true), remedyFor(null, true), remedyFor(null, false)]).toEqual([
    "page",
    "file",
    undefined,
  ]);
});

test.each(["unsupported_content", "too_large"])(
  "advice on a link that failed as %s names no file of the user's",
  (reason) => {
    const { advice, remedy } = adviseOn({ reason, message: "No." }, { url: "http://127.0.0.1/", hasContent: true });
    expect([advice, remedy]).toEqual([expect.stringContaining("browser"), "page"]);
  },
);

test.each([
  ["tags.0: A tag is too long.; tags.7: A tag is too long.", "A tag is too long."],
  ["name: must be one line of text; owner: It is empty.", "The name must be one line of text. It is empty."],
  ["url: expected the link to save", "The url must be the link to save."],
  ["An item can have at most 200 tags.", "An item can have at most 200 tags."],
])("the refusal %j is shown as %j", (message, text) => {
  expect(readProblems(message).text).toBe(text);
});

test.each([
  ["The tide turns at noon. Boats leave at one.", false],
  ["The tide turns at noon. The harbour  closes…", false],
  ["潮は正午に変わる。Boats leave at one.", false],
  ["The tide turns at noon. The keeper retires in May.", true],
  ["A harbour's day.", true],
])("the summary %j is worth showing: %s", (summary, isWorth) => {
  const opening = "The tide turns at noon.\n\nThe harbour closes early. Boats leave at one. 潮は正午に変わる。";
  expect(isWorthShowing(summary, `${opening} ${"Calm. ".repeat(300)}The keeper retires in May.`)).toBe(isWorth);
});
