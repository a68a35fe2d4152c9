// Turns Word's equations into MathML, which is then read as a page's is.
import { escapeHtml } from "../pages/html.js";
import { attributeOf, elementsIn, find, nameOf, shownIn, textIn, type Xml } from "./word-xml.js";

/** The parts whose children are those of a MathML element, in the same order. */
const SAME_SHAPE = new Map(
  Object.entries({
    f: "mfrac",
    sSup: "msup",
    sSub: "msub",
    sSubSup: "msubsup",
    limLow: "munder",
    limUpp: "mover",
    sPre: "mmultiscripts",
    m: "mtable",
    eqArr: "mtable",
    mr: "mtr",
  }),
);

export const equationAsMathml = (equation: Xml): string => `<math>${convert(equation)}</math>`;

function convert(element: Xml | undefined): string {
  if (!element || nameOf(element).endsWith("Pr")) return "";
  const name = nameOf(element);
  const part = (child: string) => convert(find(element, child)) || "<mrow></mrow>";
  const has = (child: string) => textIn(find(element, child)).trim() !== "";
  const sign = (setting: string, usual: string) =>
    escapeHtml(attributeOf(find(element, `${name}Pr`, setting)) ?? usual);
  switch (name) {
    case "t":
      return `<mrow>${escapeHtml(textIn(element))}</mrow>`;
    case "rad":
      return has("deg") ? `<mroot>${part("e")}${part("deg")}</mroot>` : `<msqrt>${part("e")}</msqrt>`;
    case "d": {
      const signs = `open="${sign("begChr", "(")}" close="${sign("endChr", ")")}" separators="${sign("sepChr", "|")}"`;
      return `<mfenced ${signs}>${elementsIn(element, "e").map(convert).join("")}</mfenced>`;
    }
    case "nary":
      return `<mrow><msubsup><mo>${sign("chr", "∫")}</mo>${part("sub")}${part("sup")}</msubsup>${part("e")}</mrow>`;
    case "func":
      return `<mtr>${part("fName")}${part("e")}</mtr>`;
    default: {
      const tag = SAME_SHAPE.get(name) ?? "mrow";
      return `<${tag}>${shownIn(element).map(convert).join("")}</${tag}>`;
    }
  }
}
