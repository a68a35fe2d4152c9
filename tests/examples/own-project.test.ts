import { join } from "node:path";
import { connect, defineStep, disconnect, startItem } from "intake";
import { afterAll, expect, test } from "vitest";
import { z } from "zod";
import { findEmbeddedDatabase } from "../../db/embedded/start.js";
import { Product } from "../support/product.js";

const product = await new Product({}, join(import.meta.dirname, "observed")).start();
// As the project's web application would: it has the database, and leaves dispatching to the server.
connect({ databaseUrl: product.env.DATABASE_URL ?? (await findEmbeddedDatabase(product.env.INTAKE_DATA_DIR)) });
afterAll(async () => {
  await disconnect();
  await product.remove();
});

// Defined again here, because importing the task's file would give this process its observer.
const resizeVideo = defineStep({ id: "resize-video", input: z.object({ crashes: z.boolean() }) });

test("`intake start` runs the tasks of the project that it is started in, and lists their items", async () => {
  await startItem({ id: "video-1", step: resizeVideo.with({ crashes: false }) });
  expect(await product.settled("video-1")).toMatchObject({ status: "completed", steps: [{ task: "resize-video" }] });
  expect(await product.list()).toMatchObject([{ id: "video-1", status: "completed" }]);
});

test("it saves no links there, and says why", async () => {
  const { status, body } = await product.call("POST", "/api/items", { url: "http://127.0.0.1/" });
  expect([status, body.error.code]).toEqual([409, "no_content_tasks"]);
});

test("the project's observers hear of a failure that the server found, without waiting for the hour", async () => {
  await startItem({ id: "video-2", step: resizeVideo.with({ crashes: true }) });
  expect((await product.settled("video-2")).failure.reason).toBe("crashed");
  await expect.poll(() => product.output).toContain("Paged about video-2: crashed");
  await expect.poll(() => product.sql("select observer from intake.deliveries")).toEqual([]);
});
