import { ApiClient, type ApiRequestOptions, runMetadata } from "@trigger.dev/core/v3";
import { StandardMetadataManager } from "@trigger.dev/core/v3/workers";
import { metadata } from "@trigger.dev/sdk";
import { currentExecution } from "./registry.js";

export class Metadata extends StandardMetadataManager {
  #lastFlush = Promise.resolve();

  /** Core's returns at once while another flush is under way, and so would leave changes behind as an attempt ends. */
  override flush(options?: ApiRequestOptions): Promise<void> {
    this.#lastFlush = this.#lastFlush.then(() => super.flush(options));
    return this.#lastFlush;
  }
}

// The SDK takes these two from the manager that there is as it loads, and each attempt has one of its own.
for (const relative of ["parent", "root"] as const) {
  Object.defineProperty(metadata, relative, { get: () => runMetadata[relative], configurable: true });
}

// On Trigger.dev a child takes longer to start than its parent takes to flush. Here it takes milliseconds, and a
// parent's `set("done", 0)` would arrive after the child's `increment`, and undo it.
const { triggerTask, createBatch } = ApiClient.prototype;
ApiClient.prototype.triggerTask = async function (...parameters) {
  await currentExecution()?.metadata.flush();
  return triggerTask.apply(this, parameters);
};
ApiClient.prototype.createBatch = async function (...parameters) {
  await currentExecution()?.metadata.flush();
  return createBatch.apply(this, parameters);
};
