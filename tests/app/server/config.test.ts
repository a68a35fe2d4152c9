import { randomBytes, randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { readConfig } from "../../../app/server/config.js";

test("the defaults need no variable, and an empty one is unset", () => {
  const config = readConfig({ PORT: "", DATABASE_URL: " ", INTAKE_TOKEN: "" });
  expect(config).toMatchObject({
    port: 4310,
    host: "127.0.0.1",
    dataDir: ".intake",
    token: undefined,
    databaseUrl: undefined,
  });
  expect(config.workers).toBeGreaterThanOrEqual(4);
});

test.each([
  [{ PORT: "http" }, "PORT must be a whole number"],
  [{ INTAKE_WORKERS: "0" }, "INTAKE_WORKERS must be a whole number from 1"],
  [{ INTAKE_HOST: "0.0.0.0" }, "INTAKE_HOST needs INTAKE_TOKEN"],
  [{ INTAKE_PUBLIC_URL: "https://intake.example" }, "INTAKE_PUBLIC_URL needs INTAKE_TOKEN"],
  [{ INTAKE_PUBLIC_URL: "https://example.com/intake" }, "INTAKE_PUBLIC_URL must have no path"],
  [{ INTAKE_FETCH_ALLOW: "10.0.0.0/33" }, "INTAKE_FETCH_ALLOW"],
  [{ INTAKE_WEBHOOK_URL: "https://hooks.example" }, "needs INTAKE_WEBHOOK_SECRET"],
  [
    { INTAKE_WEBHOOK_URL: "https://hooks.example", INTAKE_WEBHOOK_SECRET: "not base64!" },
    "INTAKE_WEBHOOK_SECRET must be",
  ],
  [{ INTAKE_WEBHOOK_URL: "https://hooks.example", INTAKE_WEBHOOK_SECRET: "whsec_AA==" }, "at least 24 bytes"],
  [{ INTAKE_CA_CERT: "/etc/ssl/ca.pem" }, "INTAKE_CA_CERT must hold the text of a certificate"],
  [{ INTAKE_RETENTION_DAYS: "a month" }, "INTAKE_RETENTION_DAYS must be a number"],
  [{ INTAKE_REAPER_CRON: "hourly" }, "INTAKE_REAPER_CRON must be a cron pattern"],
  [{ INTAKE_OCR_LANGUAGES: "xyz" }, "npm install @tesseract.js-data/xyz"],
  [{ INTAKE_MODEL: "small" }, "INTAKE_MODEL_URL"],
  [{ TRIGGER_SECRET_KEY: "tr_dev_abc" }, "TRIGGER_SECRET_KEY needs DATABASE_URL"],
])("%j is refused with its cause", (env, message) => {
  expect(() => readConfig(env)).toThrow(message);
});

test.each([
  "a",
  "Tr0ub4dor&3",
  "x".repeat(64),
  "passwordpasswordpassword",
  "1234567890123456789012345678901234567890",
  "abcdefghijklmnopqrstuvwxyz",
  "changeme0000000000000000",
])("the token %s is refused, with the way to make a good one", (INTAKE_TOKEN) => {
  expect(() => readConfig({ INTAKE_TOKEN })).toThrow(/^INTAKE_TOKEN is too easy to guess.*openssl rand -hex 24/);
});

test("random tokens and passphrases are taken", () => {
  const tokens = [
    randomBytes(24).toString("hex"),
    randomBytes(18).toString("base64"),
    randomUUID(),
    "pears-ripen-in-the-attic",
  ];
  expect(tokens.map((INTAKE_TOKEN) => readConfig({ INTAKE_TOKEN }).token)).toEqual(tokens);
});

test("every bad variable is named at once, and no value is repeated", () => {
  const read = () => readConfig({ PORT: "-1", DATABASE_URL: "mysql://user:hunter2@db/app" });
  expect(read).toThrow(/PORT.*\nDATABASE_URL/);
  expect(read).not.toThrow(/hunter2/);
});
