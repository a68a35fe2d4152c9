import { expect, test } from "vitest";
import {
  cardsOf,
  changeCards,
  outlineOf,
  refresh,
  replaceCard,
  viewOf,
} from "../../../app/dashboard/library/listing.js";

/** Items 1 to `count` in pages of ten, with the last id as the cursor. */
function library(count: number) {
  const server = {
    ids: Array.from({ length: count }, (_, index) => index + 1),
    reads: [],
    read: async (cursor) => {
      server.reads.push(cursor);
      const rest = server.ids.filter((id) => cursor === null || id > Number(cursor));
      return { items: rest.slice(0, 10).map((id) => ({ id })), nextCursor: rest.length > 10 ? String(rest[9]) : null };
    },
  };
  return server;
}

async function scrolledThrough(count: number) {
  const server = library(count);
  const listing = await refresh([], { first: 0, last: count }, server.read);
  server.reads.length = 0;
  return { server, listing };
}

const ids = (listing) => cardsOf(listing).map(({ id }) => id);

test("only the pages in view are read again, and the others are kept", async () => {
  const { server, listing } = await scrolledThrough(1000);
  expect(ids(await refresh(listing, { first: 505, last: 515 }, server.read))).toEqual(server.ids);
  expect(server.reads).toEqual(["500", "510"]);
});

test("a new item does not move the cards of someone far down, and is there when they return", async () => {
  const { server, listing } = await scrolledThrough(100);
  server.ids.unshift(0);
  const below = await refresh(listing, { first: 50, last: 55 }, server.read);
  expect(ids(below)[50]).toBe(51);
  expect(ids(await refresh(below, { first: 0, last: 15 }, server.read))).toEqual(server.ids.slice(0, 20));
});

test("items that leave or enter the view leave no gap and no repeat", async () => {
  const { server, listing } = await scrolledThrough(100);
  server.ids.splice(52, 3, 53.5);
  const changed = await refresh(listing, { first: 50, last: 55 }, server.read);
  expect(ids(await refresh(changed, { first: 55, last: 200 }, server.read))).toEqual(server.ids);
});

test("a span from a longer listing reads no more than its own length", async () => {
  const server = library(1000);
  await refresh([], { first: 900, last: 915 }, server.read);
  expect(server.reads).toEqual([null, "10"]);
});

test("a changed card keeps its snippet, and a deleted one goes", () => {
  const listing = [{ items: [{ id: "a", status: "failed", snippet: ["found"] }, { id: "b" }] }];
  const changed = replaceCard(listing, "a", { id: "a", status: "processing", snippet: null });
  expect(cardsOf(replaceCard(changed, "b", null))).toEqual([{ id: "a", status: "processing", snippet: ["found"] }]);
});

test("pages that were emptied are read again, so an Undo brings their cards back", async () => {
  const { server, listing } = await scrolledThrough(50);
  const emptied = changeCards(listing, (card) => (card.id <= 25 ? null : card));
  expect(ids(await refresh(emptied, { first: 0, last: 25 }, server.read))).toEqual(server.ids);
});

test("an outline lets a page far down be read with none before it", async () => {
  const { server, listing } = await scrolledThrough(1000);
  expect(ids(await refresh(outlineOf(listing), { first: 905, last: 908 }, server.read))).toEqual(server.ids);
  expect(server.reads).toEqual(["900"]);
});

test.each([
  ["a card that has left", "acd", true, "acdef"],
  ["a new card, which pushes one past the end", "xab", true, "xabcdef"],
  ["a listing that is now whole", "ab", false, "ab"],
  ["a listing that ends in a card that was not known", "axy", true, "axy"],
])("what is known to be in a view follows %s", (_, listed, hasMore, view) => {
  const slots = (ids) => [...ids].map((id) => ({ id }));
  expect(viewOf(slots(listed), hasMore, slots("abcdef"))).toEqual(slots(view));
});
