export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** From now on, a signal settles `ended` and no longer ends the process. So does `end`, with the error that it is given. */
export function catchSignals(): { ended: Promise<Error | undefined>; end(error?: Error): void } {
  let end: (error?: Error) => void = () => {};
  const ended = new Promise<Error | undefined>((resolve) => {
    end = resolve;
  });
  // npm passes on the Ctrl-C that the terminal has already sent, so a second signal does not mean impatience.
  for (const signal of STOP_SIGNALS) process.on(signal, () => end());
  return { ended, end };
}
