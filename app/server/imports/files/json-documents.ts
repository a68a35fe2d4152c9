// JSON exports that nest their links, or refer to lists by id. Each is made a flat list, whose keys programs.ts knows.
import { unreadable } from "./row.js";
import { isObject, type JsonObject, objectsIn } from "./values.js";

const MAX_DEPTH = 100;

/** Gives the names of a list and of the lists that it lies in, the outermost first. */
function pathsOf(lists: JsonObject[]): (id: unknown) => unknown[] {
  const byId = new Map(lists.map((list) => [list.id, list]));
  return (id) => {
    const names = [];
    for (let list = byId.get(id); list && names.length < MAX_DEPTH; list = byId.get(list.parentId ?? Number.NaN)) {
      names.unshift(list.name);
    }
    return names;
  };
}

function karakeep({ bookmarks, lists: allLists }: JsonObject): JsonObject[] {
  const pathOf = pathsOf(objectsIn(allLists));
  return objectsIn(bookmarks).map(({ content, lists, ...bookmark }) => {
    const { type: _, title, ...source } = isObject(content) ? content : {};
    return { ...source, ...bookmark, title: bookmark.title ?? title, lists: [lists].flat().flatMap(pathOf) };
  });
}

function linkwarden({ collections, pinnedLinks }: JsonObject): JsonObject[] {
  const pathOf = pathsOf(objectsIn(collections));
  const pinned = new Map(objectsIn(pinnedLinks).map((link) => [link.id, link]));
  const own = objectsIn(collections).flatMap(({ id, links }) =>
    objectsIn(links).map((link) => ({
      ...link,
      collectionId: id,
      lists: pathOf(id),
      favorite: pinned.delete(link.id),
    })),
  );
  // What is left was pinned in another user's collection.
  return [...own, ...[...pinned.values()].map((link) => ({ ...link, favorite: true }))];
}

/** The links below a browser's folder. Its built-in folders give no tag, since they would tag nearly everything. */
function linksBelow({ children }: JsonObject, folders: unknown[] = []): JsonObject[] {
  if (folders.length > MAX_DEPTH) throw unreadable(`The file's folders lie more than ${MAX_DEPTH} deep.`);
  return objectsIn(children).flatMap((node) => {
    if ("url" in node || "uri" in node) return { ...node, folders };
    return linksBelow(node, [...folders, node.title ?? node.name]);
  });
}

function firefox({ children, ...root }: JsonObject): JsonObject[] {
  // Old backups list every tagged link again, in a folder for each tag.
  const kept = objectsIn(children).filter((node) => node.root !== "tagsFolder");
  const unwrapped = kept.flatMap((node) => (node.root ? objectsIn(node.children) : node));
  return linksBelow({ ...root, children: unwrapped }).map(({ annos, ...link }) => ({
    ...link,
    description: objectsIn(annos).find(({ name }) => name === "bookmarkProperties/description")?.value,
  }));
}

const chrome = ({ roots }: JsonObject) => objectsIn(Object.values(roots ?? {})).flatMap((root) => linksBelow(root));

const pocketCollection = ({ title, items }: JsonObject) =>
  objectsIn(items).map((item) => ({ ...item, collection: title }));

/** The links in a JSON file that is one object. */
export function linksOf(document: JsonObject): unknown[] {
  if (objectsIn(document.bookmarks).some(({ content }) => isObject(content))) return karakeep(document);
  if (objectsIn(document.collections).some(({ links }) => links)) return linkwarden(document);
  if (document.children) return firefox(document);
  if (document.roots) return chrome(document);
  if (document.slug && document.items) return pocketCollection(document);

  const { items, bookmarks, links, posts, entries, results, _embedded } = document;
  const lists = [items, bookmarks, links, posts, entries, results, isObject(_embedded) && _embedded.items];
  return lists.find(Array.isArray) ?? [];
}
