import { once } from "node:events";
import { get } from "node:http";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Product } from "../../../support/product.js";

async function statusWithHost(product, host, headers = {}) {
  const [response] = await once(get(`${product.url}/api/stats`, { headers: { host, ...headers } }), "response");
  return response.resume().statusCode;
}

describe("with no token", () => {
  const product = new Product();
  beforeAll(() => product.start());
  afterAll(() => product.remove());

  test("only loopback names are answered", async () => {
    const hosts = [
      "localhost:4310",
      "127.0.0.1",
      "[::1]:80",
      "rebound.example",
      "127.0.0.1.rebound.example",
      "localhost.example",
    ];
    expect(await Promise.all(hosts.map((host) => statusWithHost(product, host)))).toEqual([
      200, 200, 200, 403, 403, 403,
    ]);
  });

  test("a request through a proxy is refused", async () => {
    const { status, body } = await product.call("GET", "/api/stats", undefined, { "x-forwarded-for": "203.0.113.9" });
    expect([status, body.error.message]).toEqual([403, expect.stringContaining("INTAKE_TOKEN")]);
  });

  test("no named token is made, since it would limit nobody", async () => {
    const { status, body } = await product.call("POST", "/api/tokens", { name: "Phone" });
    expect([status, body.error.message]).toEqual([409, expect.stringContaining("Set INTAKE_TOKEN")]);
  });

  test("only the dashboard's own origin may write", async () => {
    const write = async (origin) => (await product.call("PUT", "/api/settings/all", {}, { origin })).status;
    const origins = [product.url, "https://other.example", "http://127.0.0.1:1", "null"];
    expect(await Promise.all(origins.map(write))).toEqual([200, 403, 403, 403]);
  });
});

describe("with a token", () => {
  const token = "correct-horse-battery";
  const product = new Product({ INTAKE_TOKEN: token, INTAKE_PUBLIC_URL: "https://intake.example" });
  beforeAll(() => product.start());
  afterAll(() => product.remove());

  const visit = (path, headers = {}) => fetch(product.url + path, { headers });
  const signIn = (fields) =>
    fetch(`${product.url}/sign-in`, { method: "POST", body: new URLSearchParams(fields), redirect: "manual" });

  test("everything needs it but the health check and the sign-in page", async () => {
    const { paths } = await product.get("/openapi.json");
    const open = [];
    for (const [path, methods] of Object.entries({
      ...paths,
      "/": { get: {} },
      "/openapi.json": { get: {} },
      "/sign-in": { get: {} },
    })) {
      for (const method of Object.keys(methods)) {
        const { status } = await fetch(product.url + path, {
          method: method.toUpperCase(),
          headers: { authorization: `Bearer ${token}x` },
        });
        if (status !== 401) open.push(path);
      }
    }
    expect(open).toEqual(["/healthz", "/sign-in"]);
  });

  test("any host name is answered", async () => {
    expect(
      await statusWithHost(product, "intake.example", {
        authorization: `Bearer ${token}`,
        "x-forwarded-for": "203.0.113.9",
      }),
    ).toBe(200);
  });

  test("signing in gives a cookie that scripts cannot read and that is not the token", async () => {
    const page = await visit('/add?url="><script>', { accept: "text/html" });
    expect([page.status, await page.text()]).toEqual([401, expect.not.stringContaining("<script>")]);
    expect((await signIn({ token: "wrong" })).headers.get("set-cookie")).toBeNull();

    const { status, headers } = await signIn({ token, next: "/add?url=a.example" });
    const cookie = headers.get("set-cookie");
    expect([status, headers.get("location")]).toEqual([303, "/add?url=a.example"]);
    expect(cookie).toMatch(/HttpOnly; Secure; SameSite=Lax/);
    expect(cookie).not.toContain(token);
    expect((await visit("/api/stats", { cookie: cookie.split(";")[0] })).status).toBe(200);
  });

  test.each(["https://other.example", "//other.example", "/\\other.example", "/\t/other.example"])(
    "signing in never leads on to %j",
    async (next) => {
      expect((await signIn({ token, next })).headers.get("location")).toBe("/");
    },
  );
});
