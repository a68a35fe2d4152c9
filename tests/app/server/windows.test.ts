import { expect, onTestFinished, test } from "vitest";
import { cleanEnv, Product } from "../../support/product.js";

test("on Windows the start is refused, with the advice to use WSL", async () => {
  const pretend = encodeURIComponent(`Object.defineProperty(process, "platform", { value: "win32" })`);
  const product = new Product({ NODE_OPTIONS: `${cleanEnv().NODE_OPTIONS} --import=data:text/javascript,${pretend}` });
  onTestFinished(() => product.remove());
  await expect(product.start()).rejects.toThrow(/does not run on Windows.*WSL/);
});
