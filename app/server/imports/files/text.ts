import { isUtf8 } from "node:buffer";
import { setImmediate as letOthersRun } from "node:timers/promises";
import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding.js";
import { detectFile } from "../../../../trigger/extract/files/file-type.js";
import { detectEncoding } from "../../../../trigger/extract/pages/decode.js";
import { lineCounter, piecesOf, unreadable } from "./row.js";

/** The file's text, with every line ending in "\n". It throws if the file is no text, or not in the named encoding. */
export async function textOf(bytes: Buffer, named?: string): Promise<{ text: string; encoding: string }> {
  // Spreadsheets write Windows code pages, which the detector would at times take for one of the ISO 8859 family.
  const encoding = getBOMEncoding(bytes) ?? named ?? detectEncoding(bytes, { canBeIso: false });
  const decoded = legacyHookDecode(bytes, encoding);
  await refuseOtherTypes(bytes, decoded.slice(0, 4096));

  const text = await withPlainLineEnds(decoded);
  // In valid UTF-8, a replacement character is one that the file really holds.
  const damage = encoding === "utf-8" && isUtf8(bytes) ? -1 : text.indexOf("\ufffd");
  if (damage === -1) return { text, encoding };
  throw unreadable(
    `Line ${lineCounter(text)(damage)} of the file is not in the encoding ${encoding}. ` +
      'Name another, or save the file as UTF-8 ("CSV UTF-8" in Excel).',
  );
}

async function withPlainLineEnds(text: string): Promise<string> {
  if (!text.includes("\r")) return text;
  const pieces = [];
  for (const piece of piecesOf(text)) pieces.push(await letOthersRun(piece.split(/\r\r?\n|\r/).join("\n")));
  return pieces.join("");
}

async function refuseOtherTypes(bytes: Buffer, opening: string): Promise<void> {
  const zeros = opening.split("\0").length - 1;
  if (zeros === 0 && !/^(%PDF-|\{\\rtf)/.test(opening)) return;
  if (opening.startsWith("mozLz40"))
    throw unreadable(
      "The file is one of Firefox's compressed backups. In its Library, choose Backup, which writes JSON.",
    );

  const { extension, mediaType } = await detectFile(bytes);
  if (/^(xls[xm]?|ods|numbers|cfb)$/.test(extension))
    throw unreadable("The file is a spreadsheet or another Office document. Save it as CSV, and import that.");
  if (/^(gz|tar\.gz|tar|7z|rar)$/.test(extension))
    throw unreadable(`The file is a ${extension} archive. Unpack it, and import the files in it.`);
  // UTF-16's byte order mark also begins a frame of MPEG audio.
  if (extension !== "bin" && extension !== "xml" && mediaType !== "audio/mpeg")
    throw unreadable(
      `The file is of the type ${extension.toUpperCase()}, not bookmarks, CSV, JSON or a list of links.`,
    );
  if (zeros > 1 + opening.length / 100) throw unreadable("The file is not text.");
}
