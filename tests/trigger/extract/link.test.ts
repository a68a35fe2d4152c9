import { expect, test } from "vitest";
import { parseLink } from "../../../trigger/extract/link.js";

test.each([
  ["example.com", "https://example.com/"],
  ["  <HTTP://Example.COM/Path>\n", "http://example.com/Path"],
  ['"www.example.com/a b"', "https://www.example.com/a%20b"],
  ["\u200b//example.com/a", "https://example.com/a"],
  ["[A page](https://example.com/Mars_(planet))", "https://example.com/Mars_(planet)"],
  ["bücher.example/ü", "https://xn--bcher-kva.example/%C3%BC"],
  ["example.com:8080/a", "http://example.com:8080/a"],
  ["example.com:443/a", "https://example.com/a"],
  ["example.com:80/a", "http://example.com/a"],
  ["example.com/?next=https://other.example", "https://example.com/?next=https://other.example"],
  ["localhost:3000", "http://localhost:3000/"],
  ["192.0.2.1/a", "http://192.0.2.1/a"],
  ["[2001:db8::1]:81", "http://[2001:db8::1]:81/"],
  ["https://ada:secret@example.com", "https://ada:secret@example.com/"],
])("%j is read as %s", (typed, url) => {
  expect(parseLink(typed)).toMatchObject({ ok: true, url, host: new URL(url).hostname });
});

test.each([
  [" ", /empty/],
  ["notes", /not a link/],
  ["see example.com", /not a link/],
  ["3.14", /not a link/],
  ["ada@example.com", /not a link/],
  ["/a/path", /not a link/],
  ["https://", /not a link/],
  ["https://example.com:99999", /not a link/],
  ["https://a.example/ https://b.example/", /one link/],
  ["javascript:alert(1)", /"javascript:"/],
  ["tel:5550100", /"tel:"/],
  ["ftp://example.com", /"ftp:"/],
  [`example.com/${"ü".repeat(2000)}`, /8 KB/],
])("what is not a web link is refused with the cause (%#)", (typed, why) => {
  expect(parseLink(typed)).toEqual({ ok: false, why: expect.stringMatching(why) });
});

test("a link may be 8 KB long and no longer", () => {
  const accepted = [8192, 8193].map((length) => parseLink("https://example.com/".padEnd(length, "a")).ok);
  expect(accepted).toEqual([true, false]);
});
