import type { ContentfulStatusCode } from "hono/utils/http-status";

/** A request that Intake will not carry out. Its message names the cause, in words for the user. */
export class Refusal extends Error {
  override name = "Refusal";

  constructor(
    readonly status: ContentfulStatusCode,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}
