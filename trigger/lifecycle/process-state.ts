/**
 * State of which a process has one, however many copies of this code it loads: the library beside the full package,
 * or one for each route and each edit under Next.js.
 */
export function oneAProcess<State>(name: string, initial: State): State {
  const store: Record<symbol, unknown> = globalThis;
  const key = Symbol.for(`intake.${name}`);
  store[key] ??= initial;
  return store[key] as State;
}
