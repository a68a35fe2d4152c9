// Runs a config's build extensions as `trigger dev` does, with the target "dev".
import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import type { BuildManifest, TriggerConfig } from "@trigger.dev/core/v3";
import type { BuildContext, BuildExtension, RegisteredPlugin, ResolvedConfig } from "@trigger.dev/core/v3/build";
import type { Plugin } from "esbuild";

const PLACES = ["first", undefined, "last"];

const LOGGER: BuildContext["logger"] = {
  debug() {},
  log: console.log,
  warn: console.warn,
  progress: console.log,
  spinner: () => ({ message() {}, stop: (message) => console.log(message) }),
};

export class Extensions {
  readonly #all: BuildExtension[];
  readonly #config: ResolvedConfig;
  readonly #plugins: RegisteredPlugin[] = [];
  /** Those that gave this build a plugin, a file or an external package. */
  readonly #applied = new Set<BuildExtension>();
  /** Those that asked for the target, or offered what only a deploy takes. */
  readonly #forDeploys = new Set<BuildExtension>();
  readonly #failures: string[] = [];

  constructor(config: ResolvedConfig) {
    this.#config = config;
    this.#all = (config as TriggerConfig).build?.extensions ?? [];
  }

  /** The packages that they keep out of the bundle. */
  externals(): string[] {
    return this.#all.flatMap((extension) => {
      const names = extension.externalsForTarget?.("dev") ?? [];
      if (names.length > 0) this.#applied.add(extension);
      return names;
    });
  }

  /** Calls each `onBuildStart`, and returns the plugins that they have registered. An error stops the build. */
  async start(): Promise<Plugin[]> {
    for (const extension of this.#all) {
      try {
        await extension.onBuildStart?.(this.#contextOf(extension));
      } catch (error) {
        throw new Error(`The build extension ${extension.name} failed: ${error}`);
      }
    }
    const placed = PLACES.flatMap((place) => this.#plugins.filter(({ placement }) => placement === place));
    // Core has its types from an esbuild of its own.
    return placed.map(({ plugin }) => plugin as Plugin);
  }

  /** Calls each `onBuildComplete`. As in `trigger dev`, an error there does not stop the build. */
  async complete(manifest: BuildManifest): Promise<void> {
    const countFiles = () => readdirSync(manifest.outputPath).length;
    for (const extension of this.#all) {
      const before = countFiles();
      try {
        await extension.onBuildComplete?.(this.#contextOf(extension), manifest);
      } catch (error) {
        this.#failures.push(`The build extension ${extension.name} failed, and was skipped: ${error}`);
      }
      if (countFiles() > before) this.#applied.add(extension);
    }
  }

  /** What the project's author should know, so that no other code runs than they expect. */
  get warnings(): string[] {
    const skipped = this.#all.filter((extension) => this.#forDeploys.has(extension) && !this.#applied.has(extension));
    const names = skipped.map(({ name }) => name).join(", ");
    return [...this.#failures, ...(names ? [`Skipped build extensions that apply only to a deploy: ${names}.`] : [])];
  }

  #contextOf(extension: BuildExtension): BuildContext {
    const config = this.#config;
    const noteForDeploys = () => void this.#forDeploys.add(extension);
    return {
      get target() {
        noteForDeploys();
        return "dev" as const;
      },
      config,
      workingDir: config.workingDir,
      logger: LOGGER,
      addLayer: noteForDeploys,
      registerPlugin: (plugin, options) => {
        if (options?.target && options.target !== "dev") return noteForDeploys();
        this.#applied.add(extension);
        this.#plugins.push({ plugin, ...options });
      },
      async resolvePath(path) {
        try {
          return createRequire(config.packageJsonPath).resolve(path);
        } catch {
          return undefined;
        }
      },
    };
  }
}
