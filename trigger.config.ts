import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { BuildExtension } from "@trigger.dev/core/v3/build";
import { defineConfig } from "@trigger.dev/sdk";
import { EXTERNAL_PACKAGES } from "./trigger/extract/external-packages.js";
import { readOcrLanguages } from "./trigger/extract/files/ocr-languages.js";
import { readPrivateAuthorities } from "./trigger/library/engine/private-authority.js";

/** Installs the languages of INTAKE_OCR_LANGUAGES in the image, and sets the deployed variable to match. */
const ocrLanguages: BuildExtension = {
  name: "ocr-languages",
  // An error here stops the deploy. One in `onBuildComplete` would only be logged.
  onBuildStart(context) {
    if (context.target !== "deploy") return;
    const languages = readOcrLanguages();
    context.addLayer({
      id: "ocr-languages",
      dependencies: Object.fromEntries(languages.map(({ packageName, version }) => [packageName, version])),
      deploy: { env: { INTAKE_OCR_LANGUAGES: languages.map(({ code }) => code).join(",") }, override: true },
    });
  },
};

/**
 * Puts INTAKE_CA_CERT into the image, where Trigger.dev's own processes need it before any task runs. The option
 * `extraCACerts` is meant for this, but the CLI ignores it.
 */
const privateAuthority: BuildExtension = {
  name: "private-authority",
  async onBuildComplete(context, { outputPath }) {
    const pem = readPrivateAuthorities().join("");
    if (context.target !== "deploy" || !pem) return;
    await writeFile(join(outputPath, "private-authority.pem"), pem);
    context.addLayer({
      id: "private-authority",
      build: { env: { NODE_EXTRA_CA_CERTS: "/app/private-authority.pem" } },
    });
  },
};

export default defineConfig({
  // The embedded runner needs no project. `npm run deploy` and `npm run dev:trigger` insist on one.
  project: process.env.TRIGGER_PROJECT_REF ?? "",
  runtime: "node-24",
  dirs: ["trigger/tasks"],
  // Each task states its own limit, which the settings may override.
  maxDuration: 300,
  // The cloud's longest. Dev's 10 minutes would expire the pages of a long scan while they wait their turn.
  ttl: "14d",
  // Without this, a run in dev skips `catchError` and fails on its first error.
  retries: { enabledInDev: true },
  // `keepNames` would rename every closure as it is created, which costs time in each step. No code here reads a name.
  build: { external: EXTERNAL_PACKAGES, extensions: [ocrLanguages, privateAuthority], keepNames: false },
});
