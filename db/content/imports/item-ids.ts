import { randomUUID } from "node:crypto";

/**
 * Returns a function that makes the ids of one batch's items. A dozen indexes are ordered by item id, and random ids
 * would have each batch rewrite pages all over each of them. So most of these begin alike, and lie together.
 *
 * Search takes the lowest ids as its sample of a library. Those that begin with 0 are therefore left as random as they
 * come, and no others are put among them.
 */
export function neighbouringIds(): () => string {
  const prefix = randomUUID().slice(0, 8).replace(/^0/, "f");
  return () => {
    const id = randomUUID();
    return id.startsWith("0") ? id : prefix + id.slice(prefix.length);
  };
}
