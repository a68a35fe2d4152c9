import { noAnswer } from "../../api/client.js";
import type { Calls } from "./worker.js";

/** One PDF in a worker. Calls wait their turn here, so that one for a page which has scrolled past is never made. */
export class PdfThread {
  readonly #worker = new Worker("/assets/pdf-worker.js", { type: "module" });
  #last: Promise<unknown> = Promise.resolve();

  call<Name extends keyof Calls>(name: Name, args: Parameters<Calls[Name]>, signal?: AbortSignal) {
    type Result = Awaited<ReturnType<Calls[Name]>>;
    const send = () =>
      new Promise<Result>((resolve, reject) => {
        signal?.throwIfAborted();
        this.#worker.onmessage = ({ data }) =>
          "error" in data
            ? reject(data.error?.name === "NetworkError" ? noAnswer() : data.error)
            : resolve(data.result);
        // The worker catches its own errors, so this one is that its script did not come.
        this.#worker.onerror = () => reject(noAnswer());
        this.#worker.postMessage([name, ...args]);
      });
    const result = this.#last.then(send, send);
    this.#last = result;
    return result;
  }

  close(): void {
    this.#worker.terminate();
  }
}
