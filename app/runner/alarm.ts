const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/**
 * Calls `ring` at a time of the wall clock and never before, and returns a function that calls it off.
 * A bare setTimeout can fire a millisecond early, and fires at once when asked for more than 24 days.
 */
export function setAlarm(time: number, ring: () => void): () => void {
  const wait = () => setTimeout(check, Math.max(0, Math.min(time - Date.now(), LONGEST_TIMEOUT_MS)));
  function check() {
    if (Date.now() < time) timer = wait();
    else ring();
  }
  let timer = wait();
  return () => clearTimeout(timer);
}
