import { join } from "node:path";
import { connect, defineStep, disconnect, startItem } from "intake";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { findEmbeddedDatabase } from "../../../db/embedded/start.js";
import { button, cardOf, expectAccessible } from "./browser.js";
import { setStage } from "./stage.js";

const { product, visit } = await setStage({ project: join(import.meta.dirname, "../../examples/observed") });

const resizeVideo = defineStep({ id: "resize-video", input: z.object({ crashes: z.boolean() }) });

test("in front of an application's own tasks, items go by id, task and info, and nothing can be added", async () => {
  connect({ databaseUrl: product.env.DATABASE_URL ?? (await findEmbeddedDatabase(product.env.INTAKE_DATA_DIR)) });
  onTestFinished(disconnect);
  const page = await visit("/");
  await page.getByText("No items yet").waitFor();
  expect(await page.getByRole("navigation").getByRole("link").allInnerTexts()).toEqual([
    "Library",
    "Failures",
    "Settings",
  ]);
  expect(await button(page, "Add").count()).toBe(0);

  const id = "videos/50%20 off?.mp4";
  await startItem({ id, step: resizeVideo.with({ crashes: false }), info: { customer: "c-17" } });
  await cardOf(page, id).getByText("Completed").waitFor();
  for (const text of [id, "resize-video", "customer: c-17"])
    expect(await cardOf(page, id).textContent()).toContain(text);
  await expectAccessible(page);

  await page.getByRole("searchbox").fill("another");
  await page.getByText("Nothing matches").waitFor();
  await page.getByRole("searchbox").fill(id);
  await cardOf(page, id).click();
  await page.getByText("The item completed").waitFor();
  await page.reload();
  await page.getByRole("heading", { name: id }).waitFor();
  expect(await page.getByLabel("Actions").getByRole("button").allTextContents()).toEqual(["Reprocess", "Delete…"]);
});
