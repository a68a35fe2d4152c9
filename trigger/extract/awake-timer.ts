/** A stop of any length costs a timer at most this. */
const TICK_MS = 1000;

/**
 * A timeout that counts only the time in which this process could run. After a laptop's sleep an ordinary one fires at
 * once, ahead of the reply that is waiting to be read. Returns a function that cancels it, and gives the time it counted.
 */
export function afterAwake(ms: number, then: () => void): () => number {
  let counted = 0;
  let timer: NodeJS.Timeout;
  function wait() {
    const tick = Math.max(0, Math.min(TICK_MS, ms - counted));
    timer = setTimeout(() => {
      counted += tick;
      if (counted < ms) wait();
      else then();
    }, tick);
  }
  wait();
  return () => {
    clearTimeout(timer);
    return counted;
  };
}
