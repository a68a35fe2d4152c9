import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { connect, disconnect } from "../../../trigger/index.js";
import { readPrivateAuthorities } from "../../../trigger/library/engine/private-authority.js";
import { certificate } from "../extract/fetch/certificate.js";

const [ours, other] = [certificate("Our authority"), certificate("Another authority")];

async function serveAs(identity) {
  const server = createServer(identity, (_, response) => response.end("hello")).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  return `https://localhost:${(server.address() as AddressInfo).port}`;
}

test("once Intake has connected, the calls of the SDK's kind trust the variable's authority, and no other", async () => {
  const [vouchedFor, stranger] = [
    await serveAs(certificate("localhost", ours)),
    await serveAs(certificate("localhost", other)),
  ];
  await expect(fetch(vouchedFor)).rejects.toThrow();

  vi.stubEnv("INTAKE_CA_CERT", ours.cert);
  // The pool is lazy, so this address is never dialled.
  connect({ databaseUrl: "postgres://127.0.0.1:1/unused", engine: null });
  onTestFinished(disconnect);
  expect(await (await fetch(vouchedFor)).text()).toBe("hello");
  await expect(fetch(stranger)).rejects.toThrow();
});

test.each([
  ["as they are", "\n"],
  ["from Windows", "\r\n"],
  ["with spaces for line breaks", " "],
  ["with escaped line breaks", "\\n"],
])("certificates pasted %s are read", (_, lineBreak) => {
  const INTAKE_CA_CERT = (ours.cert + other.cert).replaceAll("\n", lineBreak);
  expect(readPrivateAuthorities({ INTAKE_CA_CERT })).toEqual([ours.cert, other.cert]);
});

test.each([
  ["a path", "/etc/ssl/ca.pem", "text of a certificate"],
  ["a key as well", ours.cert + ours.key, "no key"],
  ["only the first line", "-----BEGIN CERTIFICATE-----", "double quotes"],
])("%s is refused", (_, INTAKE_CA_CERT, advice) => {
  expect(() => readPrivateAuthorities({ INTAKE_CA_CERT })).toThrow(advice);
});
