import { getBOMEncoding } from "@exodus/bytes/encoding.js";
import { StepError } from "../../lifecycle/failures.js";
import { detectFile } from "../files/file-type.js";

/** What a link leads to, by its first bytes: servers often state the wrong type. Throws for other kinds of file. */
export async function sniff(bytes: Buffer): Promise<"text" | "image" | "pdf"> {
  const head = bytes.subarray(0, 4100);
  const start = head.toString("latin1");
  if (/^\s*(<\?xml[^>]*>\s*)?(<!(doctype svg|--)[^>]*>\s*){0,5}<svg\b/i.test(start)) throw unsupported("SVG");
  if (/^\s*<(!doctype|html|head|body|title|meta)\b/i.test(start)) return "text";
  // PDF readers allow a little rubbish before the header, so some PDFs have it.
  if (/^%PDF-|^.{1,1024}%PDF-\d\.\d\s+(%[\x80-\xff]|\d+ 0 obj)/s.test(start)) return "pdf";
  if (getBOMEncoding(head)) return "text";

  // Some signatures are two letters, which plain text can begin with too.
  const controls = head.filter((byte) => byte < 9 || (byte > 13 && byte < 32 && byte !== 27)).length;
  if (controls === 0) return "text";
  const { kind, extension } = await detectFile(head);
  if (kind) return kind === "image" ? "image" : "pdf";
  if (extension !== "bin" && extension !== "xml") throw unsupported(extension.toUpperCase());
  if (controls > 2 + head.length / 20) throw unsupported("unknown");
  return "text";
}

function unsupported(type: string): StepError {
  const message = `This link leads to a file of a type that Intake cannot read (${type}). It reads pages, photos and PDFs.`;
  return new StepError("unsupported_content", message, { permanent: true });
}
