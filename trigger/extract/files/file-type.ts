import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { fileTypeFromBuffer } from "file-type";
import { StepError } from "../../library/failures.js";
import { HEAD_BYTES } from "../limits.js";

/** `kind` is null for a file that Intake cannot read. */
export type FileType = { kind: "image" | "document" | null; mediaType: string; extension: string };

const IMAGE_EXTENSIONS = new Set(["jpg", "png", "apng", "webp", "gif", "avif", "tif", "heic"]);

const PDF: FileType = { kind: "document", mediaType: "application/pdf", extension: "pdf" };
const TIFF: FileType = { kind: "image", mediaType: "image/tiff", extension: "tif" };
const UNKNOWN: FileType = { kind: null, mediaType: "application/octet-stream", extension: "bin" };

// PDF readers allow 1,024 bytes before the header. Asking for an object after it leaves out prose about PDFs.
const LATE_PDF_HEADER = /^.{1,1024}%PDF-\d\.\d\s*[\r\n%].*?\d\s+obj\b/s;

/** Says what a file is from its first bytes; 4 KB are enough. Names and declared types are too often wrong. */
export async function detectFile(head: Uint8Array): Promise<FileType> {
  const start = Buffer.from(head.subarray(0, 4096)).toString("latin1");
  // It throws when a format sends it past the end of what it was given.
  const type = await fileTypeFromBuffer(head).catch(() => undefined);
  if (type?.ext === "pdf") return PDF;
  if (type) {
    return { kind: IMAGE_EXTENSIONS.has(type.ext) ? "image" : null, mediaType: type.mime, extension: type.ext };
  }
  // file-type wants a TIFF's directory, which most writers put at the end of the file.
  if (start.startsWith("II*\0") || start.startsWith("MM\0*")) return TIFF;
  return LATE_PDF_HEADER.test(start) ? PDF : UNKNOWN;
}

export const WORD: FileType = {
  kind: "document",
  mediaType: "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
  extension: "docx",
};
export const HTML: FileType = { kind: "document", mediaType: "text/html", extension: "html" };
const MARKDOWN: FileType = { kind: "document", mediaType: "text/markdown", extension: "md" };
const PLAIN_TEXT: FileType = { kind: "document", mediaType: "text/plain", extension: "txt" };

const XML_START = String.raw`^\s*(<\?[^>]*>\s*){0,5}(<!(doctype svg|--)[^>]*>\s*){0,5}`;
/** Written in letters, but in a program's own code that nobody would want to read or search. */
const CODES = {
  svg: new RegExp(`${XML_START}<svg\\b`, "i"),
  xml: new RegExp(`${XML_START}<(office:document|w:wordDocument|pkg:package|Workbook)\\b`),
  rtf: /^\{\\rtf/,
  ps: /^%!PS/,
  mhtml: /^([\w-]+: .*\r?\n){1,9}Content-Type: multipart\/related;/,
  // A memo begins with "From:" and "Subject:" too, so it takes a field that only a mail program writes.
  eml: /^(From .*\r?\n)?([\w-]+:.*\r?\n([ \t].*\r?\n)*)*?(MIME-Version: *1|(Message-ID|Return-Path):\s*<|Received: (from|by) )/i,
};

/** Text under such a name is what a failed download left. */
const BINARY_NAME = /\.(pdf|jpe?g|a?png|webp|gif|avif|tiff?|hei[cf]|docx?|xlsx?|pptx?|od[tsp]|zip)$/i;

/**
 * Like `detectFile`, and knows text, Markdown, HTML and Word too. The name tells only what the bytes cannot: which
 * kind of text a file is, and what a damaged one was.
 */
export async function identifyFile(bytes: Buffer, name: string | null = null): Promise<FileType> {
  const type = await detectFile(bytes);
  if (type === PDF) return type;
  const start = legacyHookDecode(bytes.subarray(0, HEAD_BYTES));
  if (/^do[ct][xm]$/.test(type.extension)) return WORD;
  const isPlainZip = start.startsWith("PK\x03\x04") && /^(zip|bin)$/.test(type.extension);
  if (isPlainZip) return /\.docx$/i.test(name ?? "") || /word\/(\w+\.xml|_rels)/.test(start) ? WORD : type;

  const [code] = Object.entries(CODES).find(([, pattern]) => pattern.test(start)) ?? [];
  if (code) return { ...UNKNOWN, extension: code };
  if (!isText(start, type)) return type;
  return BINARY_NAME.test(name ?? "") ? UNKNOWN : kindOfText(start, name ?? "");
}

function isText(start: string, { extension, mediaType }: FileType): boolean {
  const controls = start.replace(/[\P{Cc}\t-\r\x80-\x9f]/gu, "").replaceAll("\x1b", "").length;
  // Text can begin with a signature, as "GIFTS" does. UTF-16's byte order mark is that of MPEG audio.
  const hasSignature = extension !== "bin" && extension !== "xml" && mediaType !== "audio/mpeg";
  return controls <= (hasSignature ? 0 : 2 + start.length / 20);
}

function kindOfText(start: string, name: string): FileType {
  if (/\.(md|markdown|mdx)$/i.test(name)) return MARKDOWN;
  const isWholePage = /^\s*(<\?xml[^>]*>\s*)?<(!doctype html|(html|head|body|title|meta)\b)/i.test(start);
  const isFragment = /^\s*<(!--|[a-z]\w*[\s>])/i.test(start) && !/\.(txt|xml)$/i.test(name);
  return isWholePage || isFragment || /\.x?html?$/i.test(name) ? HTML : PLAIN_TEXT;
}

/** Whether these first bytes may be those of an Office file. Only the whole of one tells which, and if it is locked. */
export function mayBeOfficeFile(bytes: Buffer): boolean {
  const start = bytes.toString("latin1", 0, HEAD_BYTES);
  return (
    start.startsWith("\xd0\xcf\x11\xe0") ||
    /^PK.*(\[Content_Types\]\.xml|_rels\/|docProps\/|word\/\w+\.xml)/s.test(start)
  );
}

const ADVICE: Record<string, string> = {
  cfb: "This file is in an old Office format, such as .doc or .xls. Save it as .docx or as a PDF, and add that.",
  eml: "This file is an e-mail. Print it to a PDF and add that, and add its attachments by themselves.",
};

/** Why a file whose `kind` is null cannot be read. */
export function unreadableType({ extension }: FileType, bytes: Buffer): StepError {
  // Office wraps a file that has a password in its old format.
  if (extension === "cfb" && bytes.includes("EncryptedPackage", 0, "utf16le")) {
    const message = "This Office file is locked with a password. Save a copy without one, and add that.";
    return new StepError("file_unreadable", message, { permanent: true });
  }
  const what = extension === "bin" ? "This file" : `This ${extension.toUpperCase()} file`;
  const message =
    ADVICE[extension] ??
    `${what} cannot be read. Intake reads PDF, Word (.docx), text, Markdown and HTML files, ` +
      "and JPEG, PNG, WebP, GIF, AVIF, TIFF and HEIC images.";
  return new StepError("unsupported_content", message, { permanent: true });
}
