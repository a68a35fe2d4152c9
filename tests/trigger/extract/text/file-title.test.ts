import { expect, test } from "vitest";
import { headingOf, titleOfFile } from "../../../../trigger/extract/text/file-title.js";
import { isGeneric } from "../../../../trigger/extract/text/names.js";

const TEXT = "Harbour Office\nInvoice 004512\n\nDear Ms Ray,\nyour P60 and the BMW papers of 1984 are enclosed.";

test.each([
  ...[
    "scan0042.pdf",
    "Scan 5 Mar 2024.pdf",
    "Adobe Scan Mar 05, 2024 (1).pdf",
    "Scanned Document.pdf",
    "Dokument1.docx",
  ],
  ...["IMG_2031.HEIC", "DSCN2031.JPG", "PXL_20240305_101122333.jpg", "SKM_C224e24030510110.pdf", "CCF_000123.pdf"],
  ...[
    "WhatsApp Image 2024-03-05 at 10.11.22.jpeg",
    "Bildschirmfoto 2024-03-05 um 10.11.22.png",
    "扫描_20240305101122.pdf",
  ],
  ...[
    "CamScanner 03-05-2024 10.11.pdf",
    "Epson_05032024101122.pdf",
    "2024-03-05.pdf",
    "0042.tif",
    "1.pdf",
    "Microsoft Word - Dokument1.pdf",
    "Adobe Photoshop PDF",
    "8087_054.3B.tif",
  ],
  ...["3f2b8c1e-77aa-4c1d-9e0f-5b6a7c8d9eab.pdf", "d41d8cd98f00b204e9800998ecf8427e.png", "Untitled (3) copy.pdf"],
])("%s gives way to the heading", (name) => expect(titleOfFile([name], TEXT)).toBe("Harbour Office"));

test.each([
  ...[
    "Passport scan.pdf",
    "CV.pdf",
    "Microsoft Word - Lease.pdf",
    "ID scan 2.pdf",
    "doctor.pdf",
    "Photovoltaik.pdf",
    "KFZ_2023.pdf",
    "March 2024.pdf",
  ],
  ...[
    "2024-03-05 Lease.pdf",
    "Lease 05.03.2024.pdf",
    "Grandma 0042.jpg",
    "Adobe invoice.pdf",
    "契約書.pdf",
    "Счёт 12.pdf",
  ],
  ...["P60.pdf", "1984.pdf", "BMW_000123.pdf", "Invoice_20240305_101122.pdf", "Tax 2023 01.02.2024.pdf", "facade.jpg"],
])("%s stays", (name) => expect(titleOfFile([name], TEXT)).toBe(name));

test("a title that says nothing gives way to a name that does, and stays if there is nothing better", () => {
  expect(titleOfFile(["SKM_C224e24030510110", "Mooring.pdf"], TEXT)).toBe("Mooring.pdf");
  expect(titleOfFile(["IMG_2031.jpg"], "")).toBe("IMG_2031.jpg");
});

test("the name of the program that made a file is no title", () => {
  const programs = "Xerox WorkCentre 7835 CamScanner";
  expect(["Xerox WorkCentre Scan", "CamScanner", "Xerox lease"].map((name) => isGeneric(name, programs))).toEqual([
    true,
    true,
    false,
  ]);
});

test.each([
  ["Page 1 of 3\n~ e' ,|\n5 March 2024\n\nTENANCY AGREEMENT\nBetween the parties", "TENANCY AGREEMENT"],
  [
    "Notice of changes to your\ntenancy agreement\n\nWe write to you today.",
    "Notice of changes to your tenancy agreement",
  ],
  ["www.quay.example\nQuay & Sons Ltd.\nquay@quay.example", "Quay & Sons Ltd."],
  ["賃貸借契約書\n甲と乙は、次のとおり契約する。", "賃貸借契約書"],
  ["Dear Ms Ray,\nThank you\nKind regards", null],
  ["This is a lot of text to test the\nreading of it.\n\nA Later Heading", null],
  [
    "Die Imker im Tal bringen ihre Bienen im April zu den alten\nObstgärten am Fluss, wenn die Birnbäume dort blühen.",
    null,
  ],
])("the heading of %j is %j", (text, heading) => expect(headingOf(text)).toBe(heading));
