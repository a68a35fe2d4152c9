import { Product } from "./product.js";

export const OPERATOR_TOKEN = "Jq4vT8wzLb2nXc7RkYd5HsP9mGf3UaE6";

/** Makes a named token, and returns the same product as its holder calls it. */
export async function holderOf(product: Product, fields: { owner?: string; readOnly?: boolean }): Promise<Product> {
  const { token } = await product.ok("POST", "/api/tokens", { name: "For a test", ...fields });
  const holder = new Product({ INTAKE_TOKEN: token });
  await holder.remove();
  return Object.defineProperty(holder, "url", { get: () => product.url });
}
