import { createHash } from "node:crypto";

/** All that a user is shown of an item's content, with each file as its hash. */
export async function shownOf(product, id: string) {
  const bytesAt = async (path) => Buffer.from(await (await fetch(product.url + path)).arrayBuffer());
  const hashAt = async (path) =>
    path &&
    createHash("sha256")
      .update(await bytesAt(path))
      .digest("hex")
      .slice(0, 12);
  const item = await product.item(id);
  const { status, title, text, tags, fileName, version, canKeepAnyway } = item;
  const { html, missingPictures } = await product.get(`/api/items/${id}/reader`);
  return {
    ...{ status, title, text, tags, fileName, version, canKeepAnyway, missingPictures },
    original: await hashAt(item.originalUrl),
    cover: await hashAt(item.coverUrl),
    foundCover: await hashAt(item.foundCoverUrl),
    pictures: await Promise.all([...html.matchAll(/<img src="([^"]+)"/g)].map(([, path]) => hashAt(path))),
    versions: (await product.get(`/api/items/${id}/versions`)).versions,
  };
}
