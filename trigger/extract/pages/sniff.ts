import { identifyFile, mayBeOfficeFile, unreadableType } from "../files/file-type.js";
import { HEAD_BYTES } from "../limits.js";

/** What a link leads to, by its first bytes: servers often state the wrong type. Throws for other kinds of file. */
export async function sniff(bytes: Buffer): Promise<"text" | "image" | "document"> {
  const head = bytes.subarray(0, HEAD_BYTES);
  if (/^\s*<(!doctype html|html|head|body|title|meta)\b/i.test(head.toString("latin1"))) return "text";
  const type = await identifyFile(head);
  if (type.mediaType.startsWith("text/") && type.kind) return "text";
  if (type.kind) return type.kind;
  if (mayBeOfficeFile(head) && /^(zip|cfb|bin)$/.test(type.extension)) return "document";
  throw unreadableType(type, head);
}
