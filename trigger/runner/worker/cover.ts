const covers = new WeakMap<object, object>();

/**
 * Puts a proxy in front of a global function, unless it has one. A test may replace `fetch`, `Date` or `console.log` at
 * any time, so this is called again and again. A proxy keeps the properties of a mock, and so its assertions work.
 */
export function cover<Owner extends Record<Name, object>, Name extends string>(
  owner: Owner,
  name: Name,
  handler: ProxyHandler<Owner[Name]>,
): void {
  const original = owner[name];
  if (!original || covers.has(original)) return;
  const proxy = new Proxy(original, handler);
  covers.set(proxy, original);
  Reflect.set(owner, name, proxy);
}

export function uncover<Name extends string>(owner: Record<Name, object>, name: Name): void {
  Reflect.set(owner, name, covers.get(owner[name]) ?? owner[name]);
}
