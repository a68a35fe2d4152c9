import { callerKey } from "../api/server.js";

/**
 * The `most` latest values, by name, in one of the browser's storages. That outlasts a sign-out, so only one caller's
 * values are kept, and no other is given them.
 */
export function remembered<Value>(storage: "sessionStorage" | "localStorage", key: string, most: number) {
  function read(): [name: string, value: Value][] {
    try {
      return JSON.parse(window[storage].getItem(key) ?? "{}")[callerKey()] ?? [];
    } catch {
      return [];
    }
  }

  function keep(name: string, value: Value): void {
    const latest = [[name, value], ...read().filter(([other]) => other !== name)].slice(0, most);
    try {
      window[storage].setItem(key, JSON.stringify({ [callerKey()]: latest }));
    } catch {
      // The storage is full or forbidden, and the page will open at its top.
    }
  }

  return { recall: (name: string) => new Map(read()).get(name), keep };
}
