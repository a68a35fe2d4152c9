import { useSyncExternalStore } from "react";

/** State that outlives the page that shows it. */
export function createStore<Value>(initial: Value) {
  let value = initial;
  const listeners = new Set<() => void>();
  const get = () => value;

  function subscribe(listener: () => void) {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }

  function change(next: (last: Value) => Value): void {
    value = next(value);
    for (const listener of listeners) listener();
  }

  return { get, change, useValue: () => useSyncExternalStore(subscribe, get) };
}
