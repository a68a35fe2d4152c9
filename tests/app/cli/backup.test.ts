import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { pack } from "../../../app/server/backup/format.js";
import { runIntake } from "./intake.js";

test("a backup that fails after its reply has begun gives the server's cause, and leaves no file", async () => {
  const sent = Buffer.concat([await pack([]), await pack([{ failure: "The disk is too full." }])]);
  const server = createServer((_, response) => response.write(sent, () => response.socket.end()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cwd = mkdtempSync(join(tmpdir(), "intake-test-"));
  onTestFinished(() => {
    server.close();
    rmSync(cwd, { recursive: true });
  });

  const run = await runIntake(["backup"], { cwd, env: { PORT: String(server.address().port) } });
  expect([run, readdirSync(cwd)]).toEqual([
    { code: 1, out: "", err: "The backup failed. The disk is too full.\n" },
    [],
  ]);
});
