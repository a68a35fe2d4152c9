import { expect, test } from "vitest";
import { mayFetch, parseAllowedRanges } from "../../../../trigger/extract/fetch/addresses.js";

test.each(
  `0.0.0.0 127.0.0.1 10.1.2.3 172.31.0.1 192.168.0.1 169.254.1.1 100.64.0.1 198.18.0.1 192.0.0.1 224.0.0.1 240.0.0.1
  255.255.255.255 :: ::1 ::7f00:1 fe80::1 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1`.split(
    /\s+/,
  ),
)("%s is not public", (address) => {
  expect(mayFetch(address, [])).toBe(false);
});

test.each(["11.0.0.1", "172.32.0.1", "2a00::1", "::ffff:11.0.0.1", "64:ff9b::b00:1"])("%s is public", (address) => {
  expect(mayFetch(address, [])).toBe(true);
});

test("an allowed range opens itself and nothing more", () => {
  const allowed = parseAllowedRanges(" 10.0.0.0/8, 192.168.1.20 ,fd00::/8,");
  const addresses = ["10.9.9.9", "::ffff:10.0.0.1", "192.168.1.20", "fd00::5", "192.168.1.21", "::1"];
  expect(addresses.filter((address) => !mayFetch(address, allowed))).toEqual(["192.168.1.21", "::1"]);
});

test.each(["localhost", "10.0.0.0/33", "10/8", "10.0.0.0/", "1"])("%s is refused as a range", (entry) => {
  expect(() => parseAllowedRanges(`::1,${entry}`)).toThrow(`INTAKE_FETCH_ALLOW holds "${entry}"`);
});
