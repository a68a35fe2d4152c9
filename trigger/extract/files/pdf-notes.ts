// What people have typed onto a page. A PDF keeps it in annotations, outside the page's text.
import type { PdfPage } from "./pdf-page.js";
import { type Pdfium, readOutput, readString } from "./pdfium.js";

const FPDF_ANNOT_LINK = 2;
const FPDF_ANNOT_POPUP = 16;
const FPDF_ANNOT_WIDGET = 20;
const FPDF_ANNOT_FLAG_HIDDEN = 1 << 1;
const FPDF_ANNOT_FLAG_NOVIEW = 1 << 5;
const FPDF_FORMFLAG_TEXT_PASSWORD = 1 << 13;
const FIELD = { checkbox: 2, radioButton: 3, comboBox: 4, listBox: 5, text: 6 };

/** The page's filled-in fields, text boxes and comments, one after another. */
export function readNotes(page: PdfPage): string[] {
  const { pdfium, handle } = page;
  const notes = Array.from({ length: pdfium.FPDFPage_GetAnnotCount(handle) }, (_, index) => {
    const annotation = pdfium.FPDFPage_GetAnnot(handle, index);
    const note = readNote(page, annotation);
    pdfium.FPDFPage_CloseAnnot(annotation);
    return note.replace(/\r\n?/g, "\n").trim();
  });
  return notes.filter(Boolean);
}

function readNote(page: PdfPage, annotation: number): string {
  const { pdfium } = page;
  const type = pdfium.FPDFAnnot_GetSubtype(annotation);
  // A link's contents only describe it, and a pop-up repeats those of its comment.
  if (type === FPDF_ANNOT_LINK || type === FPDF_ANNOT_POPUP) return "";
  if (pdfium.FPDFAnnot_GetFlags(annotation) & (FPDF_ANNOT_FLAG_HIDDEN | FPDF_ANNOT_FLAG_NOVIEW)) return "";
  if (type === FPDF_ANNOT_WIDGET) return readField(page, annotation);
  return entryOf(pdfium, annotation, "Contents");
}

function entryOf(pdfium: Pdfium, annotation: number, key: string): string {
  return readString(pdfium, (at, size) => pdfium.FPDFAnnot_GetStringValue(annotation, key, at, size));
}

/** A field's value after its caption, since the printed question is elsewhere in the text. */
function readField({ pdfium, form }: PdfPage, widget: number): string {
  const read = (get: typeof pdfium.FPDFAnnot_GetFormFieldName) =>
    readString(pdfium, (at, size) => get(form, widget, at, size));
  const caption = read(pdfium.FPDFAnnot_GetFormFieldAlternateName).replace(/[\s:]{1,9}$/, "");
  const captioned = (value: string, label = caption) => (label && value.trim() ? `${label}: ${value}` : value);

  switch (pdfium.FPDFAnnot_GetFormFieldType(form, widget)) {
    case FIELD.text:
      if (pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & FPDF_FORMFLAG_TEXT_PASSWORD) return "";
      return captioned(read(pdfium.FPDFAnnot_GetFormFieldValue));
    case FIELD.comboBox:
    case FIELD.listBox: {
      const options = Array.from({ length: pdfium.FPDFAnnot_GetOptionCount(form, widget) }, (_, index) => index);
      const chosen = options
        .filter((index) => pdfium.FPDFAnnot_IsOptionSelected(form, widget, index))
        .map((index) =>
          readString(pdfium, (at, size) => pdfium.FPDFAnnot_GetOptionLabel(form, widget, index, at, size)),
        );
      return captioned(chosen.join(", ") || read(pdfium.FPDFAnnot_GetFormFieldValue));
    }
    case FIELD.checkbox:
    case FIELD.radioButton: {
      // A program that fills a form may set the value and not the state that is shown.
      const state = entryOf(pdfium, widget, "AS") || entryOf(pdfium, widget, "V");
      if (!state || state === "Off") return "";
      // PDFium gives "Off" for a box that has no drawing of its tick.
      const value = read(pdfium.FPDFAnnot_GetFormFieldValue);
      // "Yes" alone says nothing, so the field's name stands in for a missing caption.
      return captioned(value === "Off" ? state : value, caption || read(pdfium.FPDFAnnot_GetFormFieldName));
    }
    default: {
      // Merging PDFs often loses the list of fields, and leaves each value on its page.
      const flags = readOutput(pdfium, 4, (at) => pdfium.FPDFAnnot_GetNumberValue(widget, "Ff", at)).readFloatLE();
      const isText = entryOf(pdfium, widget, "FT") === "Tx" && !(flags & FPDF_FORMFLAG_TEXT_PASSWORD);
      return isText ? captioned(entryOf(pdfium, widget, "V"), entryOf(pdfium, widget, "TU")) : "";
    }
  }
}
