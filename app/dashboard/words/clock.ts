import { useSyncExternalStore } from "react";

/** The Date header is rounded to a second and takes time to arrive, so a smaller difference means nothing. */
const NOTICEABLE_MS = 3000;

let skewMs = 0;

/** A countdown to a time of the server's must not depend on this device's clock being right. */
export function noteServerTime(dateHeader: string | null): void {
  const difference = Date.parse(dateHeader ?? "") - Date.now();
  skewMs = Math.abs(difference) > NOTICEABLE_MS ? difference : 0;
}

export const serverNow = () => Date.now() + skewMs;

function everySecond(tick: () => void) {
  const timer = setInterval(tick, 1000);
  return () => clearInterval(timer);
}

/** The server's time, in whole steps. The component renders again at each. */
export function useNow(stepMs = 1000): number {
  return useSyncExternalStore(everySecond, () => Math.ceil(serverNow() / stepMs) * stepMs);
}
