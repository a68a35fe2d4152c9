// What the address bar holds. wouter's own hooks decode it twice, which would change a link such as /add?url=…%2520.
import { navigate, usePathname, useSearch } from "wouter/use-browser-location";

export type Params = Record<string, string | null | undefined>;

/** Empty values are left out. */
export function withParams(path: string, params: Params): string {
  const given = Object.entries(params).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export const readParams = (search: string): Params => Object.fromEntries(new URLSearchParams(search));

export const useParams = (): Params => readParams(useSearch());

export function changeParams(change: Params, { replace = false } = {}): void {
  navigate(withParams(location.pathname, { ...readParams(location.search), ...change }), {
    replace,
    state: history.state,
  });
}

export const itemPath = (id: string) => `/items/${encodeURIComponent(id)}`;

/** Still encoded, so it goes into the API's paths as it is. */
export const useItemSegment = () => usePathname().split("/")[2] ?? "";

export const FROM_LIBRARY = "from the library";

/** Going back, where that leads there, keeps the search, the filters and the place. */
export function returnToLibrary(): void {
  if (history.state === FROM_LIBRARY) history.back();
  else navigate("/");
}
