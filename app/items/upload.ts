import { createHash } from "node:crypto";
import { discardStagedFile, type StagedFile, stageFile } from "../../db/content/files.js";
import { detectFile, type FileType } from "../../trigger/content/files/file-type.js";
import { HEAD_BYTES } from "../../trigger/content/limits.js";
import { database } from "../../trigger/index.js";
import { Refusal } from "../refusal.js";
import { tidyFileName } from "./labels.js";

/** A staged file, and what its bytes say of it. */
export type Upload = StagedFile & FileType & { name: string | null; sourceKey: string };

/** Streams a file into the database, so that memory does not grow with it. */
export async function stageUpload(name: string, source: AsyncIterable<Uint8Array>): Promise<Upload> {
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
  const staged = await stageFile(database(), measured());
  return {
    ...staged,
    ...(await detectFile(head)),
    name: tidyFileName(name),
    sourceKey: `file:${hash.digest("base64url")}`,
  };
}

/** Deletes the upload unless it has been attached. What a lost connection leaves, the server's upkeep deletes later. */
export async function releaseUpload({ id }: Upload): Promise<void> {
  await discardStagedFile(database(), id).catch(() => {});
}
