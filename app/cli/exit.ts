export const EXIT = {
  /** Some or all of what was asked for did not succeed. */
  failed: 1,
  usage: 2,
  /** The server is not running, is not ready, or did not let us in. */
  noServer: 3,
} as const;

/** Ends the command with a code other than `failed`, which any other error gives. */
export class ExitError extends Error {
  constructor(
    readonly exitCode: number,
    message: string,
  ) {
    super(message);
  }
}

/** Lets the command go on with its other arguments, and still end as failed. */
export function noteFailure(): void {
  process.exitCode ||= EXIT.failed;
}
