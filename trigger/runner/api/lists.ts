// The filters and the two kinds of page of Trigger.dev's lists.
import type { Clock } from "../clock.js";
import { durationMs } from "../duration.js";
import { unsupported } from "../refusal.js";

type Listed = { id: string; createdAt: number; clock: Clock };

/** Whether it was made within the last `period`, such as "2h", by its own clock. */
export const isRecent = ({ createdAt, clock }: Listed, period: string) =>
  clock.now() - createdAt <= (durationMs("period", period) ?? Infinity);

const BY_TIME: Record<string, (entry: Listed, wanted: string) => boolean> = {
  "filter[createdAt][from]": ({ createdAt }, from) => createdAt >= Number(from),
  "filter[createdAt][to]": ({ createdAt }, to) => createdAt <= Number(to),
  "filter[createdAt][period]": isRecent,
};

/** The entries that pass every `filter[name]` of the query. One passes if `valuesOf[name]` has any wanted value. */
export function filtered<Entry extends Listed>(
  call: string,
  entries: Entry[],
  query: URLSearchParams,
  valuesOf: Record<string, (entry: Entry) => (string | undefined)[]>,
): Entry[] {
  const filters = [...query].filter(([name]) => name.startsWith("filter["));
  const tests = filters.map(([name, wanted]) => {
    const [byTime, values] = [BY_TIME[name], valuesOf[name.slice("filter[".length, -1)]];
    if (byTime) return (entry: Entry) => byTime(entry, wanted);
    if (values) return (entry: Entry) => wanted.split(",").some((value) => values(entry).includes(value));
    throw unsupported(`${call} with ${name}`);
  });
  return entries.filter((entry) => tests.every((passes) => passes(entry)));
}

/** The page after or before a cursor. A cursor holds a time too, since its entry may have left the list by then. */
export function cursorPage<Entry extends Listed>(
  newestFirst: Entry[],
  query: URLSearchParams,
  show: (entry: Entry) => object,
) {
  const size = Number(query.get("page[size]") ?? 25);
  const [after, before] = [query.get("page[after]"), query.get("page[before]")];
  const [id, time] = (after ?? before ?? "").split("@");
  const at = newestFirst.findIndex((entry) => entry.id === id);
  const newer = at >= 0 ? at : newestFirst.filter(({ createdAt }) => createdAt > Number(time)).length;

  const start = after ? newer + (at >= 0 ? 1 : 0) : before ? Math.max(0, newer - size) : 0;
  const end = before && !after ? newer : start + size;
  const page = newestFirst.slice(start, end);
  const cursorOf = (entry: Entry | undefined) => entry && `${entry.id}@${entry.createdAt}`;
  return {
    data: page.map(show),
    pagination: {
      next: end < newestFirst.length ? cursorOf(page.at(-1)) : undefined,
      previous: start > 0 ? cursorOf(page[0]) : undefined,
    },
  };
}

export function numberedPage<Entry>(entries: Entry[], query: URLSearchParams, show: (entry: Entry) => object) {
  const [currentPage, size] = [Number(query.get("page") ?? 1), Number(query.get("perPage") ?? 20)];
  return {
    data: entries.slice((currentPage - 1) * size, currentPage * size).map(show),
    pagination: { currentPage, totalPages: Math.ceil(entries.length / size), count: entries.length },
  };
}
