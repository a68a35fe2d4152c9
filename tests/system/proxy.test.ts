import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { photo } from "../support/files.js";
import { latch, reply } from "../support/site.js";
import { selfSigned } from "../trigger/extract/fetch/certificate.js";
import { button, cardOf, expectAccessible, openPage } from "./dashboard/browser.js";
import { findProgram } from "./dashboard/find-program.js";
import { setStage } from "./dashboard/stage.js";

const TOKEN = "correct-horse-battery";

const probe = createServer().listen(0, "127.0.0.1");
await once(probe, "listening");
const { port } = probe.address() as AddressInfo;
const origin = `https://127.0.0.1:${port}`;
const { product, site, browser } = await setStage({ env: { INTAKE_TOKEN: TOKEN, INTAKE_PUBLIC_URL: origin } });
await once(probe.close(), "close");

/** The documented block, with only its addresses and the certificate's folder changed. */
function documentedServer(): string {
  const doc = readFileSync(join(import.meta.dirname, "../../docs/using/access.md"), "utf8");
  return /```nginx\n(.*?)```/s
    .exec(doc)[1]
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replace("http://127.0.0.1:4310", product.url)
    .replaceAll("/etc/letsencrypt/live/intake.example.com", product.folder);
}

async function startNginx() {
  const cwd = product.folder;
  const { key, cert } = selfSigned();
  writeFileSync(join(cwd, "privkey.pem"), key);
  writeFileSync(join(cwd, "fullchain.pem"), cert);
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`);
  writeFileSync(
    join(cwd, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
     http { access_log off; ${folders.join(" ")} ${documentedServer()} }`,
  );
  const nginx = spawn(findProgram("nginx"), ["-p", cwd, "-c", "nginx.conf", "-e", "stderr"], { stdio: "inherit" });
  afterAll(() => void nginx.kill());
  for (;;) {
    const socket = connect(port, "127.0.0.1");
    if (await once(socket, "connect").catch(() => false)) return socket.destroy();
    if (nginx.exitCode !== null) throw new Error("nginx did not start.");
  }
}
await startNginx();

async function signIn(page, token = TOKEN) {
  await page.getByLabel("INTAKE_TOKEN").fill(token);
  await button(page, "Sign in").click();
}

async function visit(path: string) {
  const page = await openPage(browser, origin, { ignoreHTTPSErrors: true });
  await page.goto(path);
  return page;
}

test("/add?url= leads through signing in to a save of one tap", async () => {
  const url = `${site.address(reply.article()).url}?a=1%2520b&c=d+e`;
  const page = await visit(`/add?url=${encodeURIComponent(url)}`);
  await signIn(page, "wrong");
  await page.getByText("That is not a token of this server.").waitFor();
  await expectAccessible(page);
  await signIn(page);

  expect(await page.getByLabel("Link", { exact: true }).inputValue()).toBe(url);
  expect(await page.context().cookies()).toMatchObject([{ httpOnly: true, secure: true, sameSite: "Lax" }]);
  await expectAccessible(page);
  expect(await product.list()).toEqual([]);
  await button(page, "Save").click();
  await page.getByRole("heading", { name: "Saved" }).waitFor();
  expect(await product.list()).toMatchObject([{ url }]);
});

test("cards change by themselves, until the session ends", async () => {
  const page = await visit("/");
  await signIn(page);
  const { released, release } = latch();
  const card = cardOf(page, await product.save(site.address(reply.after(released, reply.article())).url));
  await card.getByText("Fetching the page").waitFor();
  release();
  await card.getByText("Spring among the hives").waitFor();

  await page.context().clearCookies();
  await signIn(page);
  await button(page, "Sign out").click();
  await button(page, "Sign in").waitFor();
  expect(await page.context().cookies()).toEqual([]);
});

test("a copied cookie is of no use once its session is signed out of", async () => {
  const [page, copy] = [await visit("/"), await visit("/")];
  await signIn(page);
  await button(page, "Sign out").waitFor();
  await copy.context().addCookies(await page.context().cookies());
  await copy.reload();
  await button(copy, "Sign out").waitFor();

  await button(page, "Sign out").click();
  await button(copy, "Sign in").waitFor();
  expect((await copy.goto("/api/items")).status()).toBe(401);
});

test("a file of the full 100 MB goes through, and one byte more is refused by name", async () => {
  await product.set("all", { paused: true });
  const page = await visit("/");
  await signIn(page);
  const limit = 100 * 1024 * 1024;
  const files = { "over.jpg": limit + 1, "full.jpg": limit };
  for (const [name, size] of Object.entries(files)) {
    writeFileSync(join(product.folder, name), Buffer.concat([await photo()], size));
  }

  await button(page, "Add").click();
  await page.locator("input[type=file]").setInputFiles(Object.keys(files).map((name) => join(product.folder, name)));
  await page
    .getByText("over.jpg was not saved. The file is larger than the limit of 100 MB.")
    .waitFor({ timeout: 100_000 });
  await page.locator(".card", { hasText: "full.jpg" }).waitFor();
  expect(await product.sql("select size::int from intake.files where name = 'full.jpg'")).toEqual([{ size: limit }]);
});

// Last, because it leaves the server slowed.
test("a stranger who guesses from the same address keeps nobody from signing in", async () => {
  const [stranger, page] = [await visit("/"), await visit("/")];
  const guess = (n) => stranger.request.post("/sign-in", { form: { token: `guess-${n}` } });
  const guesses = Promise.all(Array.from({ length: 40 }, (_, n) => guess(n)));
  await expect.poll(() => product.output).toMatch(/"forwardedFor":"127\.0\.0\.1".*answers are slowed/);
  await signIn(page);
  await button(page, "Sign out").waitFor();
  expect((await guesses).map((reply) => reply.status())).toContain(429);
});
