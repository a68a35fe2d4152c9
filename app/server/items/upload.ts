import { createHash } from "node:crypto";
import { discardStagedFile, type NewFile, prepareFile, readBytes } from "../../../db/content/files.js";
import { type FileType, HTML, identifyFile } from "../../../trigger/extract/files/file-type.js";
import { HEAD_BYTES, MAX_PAGE_MEGABYTES, MEGABYTE } from "../../../trigger/extract/limits.js";
import { database } from "../../../trigger/index.js";
import { packPages } from "../../../trigger/tasks/shared/stored-pages.js";
import { Refusal } from "../refusal.js";
import { tidyFileName } from "./labels.js";

/** A file that is ready to be attached, and what its bytes say of it. */
export type Upload = NewFile & FileType & { name: string | null; digest: string };

/** Streams a large file into the database, so that memory does not grow with it. */
export async function prepareUpload(name: string, source: AsyncIterable<Uint8Array>): Promise<Upload> {
  const hash = createHash("sha256");
  let head = Buffer.alloc(0);
  async function* measured() {
    for await (const piece of source) {
      hash.update(piece);
      if (head.length < HEAD_BYTES) head = Buffer.concat([head, piece]);
      yield piece;
    }
    if (head.length === 0) throw new Refusal(400, "empty_file", "The file is empty.");
  }
  const staged = await prepareFile(database(), measured());
  const type = await identifyFile(head, name);
  return {
    ...staged,
    ...type,
    name: tidyFileName(name),
    digest: `file:${hash.digest("base64url")}`,
    isUpload: true,
  };
}

/** Deletes the upload unless it has been attached. What a lost connection leaves, the server's upkeep deletes later. */
export async function releaseUpload({ id, bytes }: Pick<Upload, "id" | "bytes">): Promise<void> {
  if (!bytes) await discardStagedFile(database(), id).catch(() => {});
}

/** Gives `use` the upload as the original of a link. HTML is stored as that link's page would have been. */
export async function asOriginalOf<Result>(
  link: string | null,
  upload: Upload,
  use: (original: NewFile) => Promise<Result>,
): Promise<Result> {
  if (!link || upload.mediaType !== HTML.mediaType) return use(upload);
  if (upload.size > MAX_PAGE_MEGABYTES * MEGABYTE) {
    throw new Refusal(413, "too_large", `The page is larger than the limit of ${MAX_PAGE_MEGABYTES} MB.`);
  }
  const url = Object.assign(new URL(link), { username: "", password: "" }).href;
  const html = upload.bytes ?? (await readBytes(database(), upload));
  const { bytes, ...about } = await packPages([{ bytes: html, contentType: "text/html", url, requestedUrl: url }]);
  const page = { ...about, ...(await prepareFile(database(), [bytes])), name: upload.name, isUpload: true };
  return use(page).finally(() => releaseUpload(page));
}
