import { isUtf8 } from "node:buffer";
import { setImmediate as letOthersRun } from "node:timers/promises";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { detectFile } from "../../../trigger/content/files/file-type.js";
import { lineCounter, piecesOf, unreadable } from "./row.js";

const SAVE_AS_UTF8 = 'Save it as UTF-8 ("CSV UTF-8" in Excel), and import that.';

/** The file's text, with every line ending in "\n". It throws if any of it would come out wrong. */
export async function textOf(bytes: Buffer): Promise<string> {
  const decoded = legacyHookDecode(bytes);
  const opening = decoded.slice(0, 4096);
  const isBinary = opening.split("\0").length - 1 > 1 + opening.length / 100;
  // In valid UTF-8, a replacement character is one that the file really holds.
  const isDamaged = !isUtf8(bytes) && decoded.includes("\ufffd");
  if (isBinary || isDamaged || /^(%PDF-|\{\\rtf)/.test(opening)) await refuseKnownType(bytes);
  if (isBinary) throw unreadable(`The file is not text, or is UTF-16 without a byte order mark. ${SAVE_AS_UTF8}`);

  const text = await withPlainLineEnds(decoded);
  if (!isDamaged) return text;
  const line = lineCounter(text)(text.indexOf("\ufffd"));
  throw unreadable(`Line ${line} of the file is in an encoding other than UTF-8. ${SAVE_AS_UTF8}`);
}

async function withPlainLineEnds(text: string): Promise<string> {
  if (!text.includes("\r")) return text;
  const pieces = [];
  for (const piece of piecesOf(text)) pieces.push(await letOthersRun(piece.split(/\r\r?\n|\r/).join("\n")));
  return pieces.join("");
}

async function refuseKnownType(bytes: Buffer): Promise<void> {
  const { extension, mediaType } = await detectFile(bytes);
  if (/^(xls[xm]?|ods|numbers|cfb)$/.test(extension))
    throw unreadable('The file is a spreadsheet or another Office document. Save it as "CSV UTF-8", and import that.');
  if (/^(zip|gz|tar\.gz|tar|7z|rar)$/.test(extension))
    throw unreadable(`The file is a ${extension} archive. Unpack it, and import the files in it.`);
  // UTF-16's byte order mark also begins a frame of MPEG audio.
  if (extension !== "bin" && extension !== "xml" && mediaType !== "audio/mpeg")
    throw unreadable(
      `The file is of the type ${extension.toUpperCase()}, not bookmarks, CSV, JSON or a list of links.`,
    );
}
