import { fileTypeFromBuffer } from "file-type";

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
