// mammoth skips every element that it does not know, with all the text in it. So a Word file's XML is first rewritten
// in terms that it does know. What has no such terms is replaced by a token, which becomes HTML once mammoth is done.
import { randomUUID } from "node:crypto";
import { escapeHtml } from "../pages/html.js";
import { equationAsMathml } from "./word-equations.js";
import type { Numbering } from "./word-numbering.js";
import { attributeOf, elementsIn, find, nameOf, shownIn, type Xml } from "./word-xml.js";

/** Runs of text may stand in these: a field's result, text in another direction, and a word with its reading above. */
const WRAPPERS = /^(fldSimple|dir|bdo|ruby|rubyBase)$/;

type Insert = { html: string; listValue?: number };

export class Repairs {
  readonly #numbering: Numbering;
  readonly #chunks: Map<string, string>;
  /** No document can hold it by chance or by design. */
  readonly #token = randomUUID();
  readonly #inserts: Insert[] = [];

  /** `chunks` has the HTML of the files that are embedded as part of the text, by the ids that refer to them. */
  constructor(numbering: Numbering, chunks: ReadonlyMap<string, string>) {
    this.#numbering = numbering;
    this.#chunks = new Map(chunks);
  }

  /** Rewrites a part that holds paragraphs. All else stays as it is written, so that mammoth still notices damage. */
  beforeConversion(xml: string, root: Xml): string {
    const w = root.name.slice(0, root.name.indexOf(":") + 1);
    const pieces: string[] = [];
    let copiedUpTo = 0;
    const splice = (start: number, end: number, text = "") => {
      pieces.push(xml.slice(copiedUpTo, start), text);
      copiedUpTo = end;
    };
    const startOf = (node: Pick<Xml, "startIndex"> | undefined) => node?.startIndex ?? 0;
    const endOf = (node: Pick<Xml, "endIndex"> | undefined) => (node?.endIndex ?? 0) + 1;
    const run = (insert: Insert) => `<${w}r><${w}t>${this.#token}:${this.#inserts.push(insert) - 1};</${w}t></${w}r>`;

    const addNumber = (properties: Xml) => {
      const number = find(properties, "rPr", "del") ? undefined : this.#numbering.next(properties);
      if (!number) return;
      if (number.value === undefined) {
        // It becomes a plain paragraph, or the reader would show a number of its own before the label.
        const noList = `<${w}numPr><${w}ilvl ${w}val="0"/><${w}numId ${w}val="0"/></${w}numPr>`;
        splice(startOf(properties.children[0]), startOf(properties.children[0]), noList);
      }
      const label = run({ html: `${escapeHtml(number.label)} `, listValue: number.value });
      splice(endOf(properties), endOf(properties), label);
    };

    const visit = (element: Xml): void => {
      const name = nameOf(element);
      const replace = (text: string) => splice(startOf(element), endOf(element), text);
      if (name === "pPr") addNumber(element);
      else if (name === "cr") replace(`<${w}br/>`);
      else if (name === "ptab") replace(`<${w}tab/>`);
      else if (name === "oMath" || name === "oMathPara") replace(run({ html: equationAsMathml(element) }));
      else if (name === "altChunk") {
        replace(`<${w}p>${run({ html: this.#takeChunk(attributeOf(element, "id")) })}</${w}p>`);
      } else if (name === "fldChar" && find(element, "ffData", "ddList")) {
        splice(endOf(element), endOf(element), run({ html: escapeHtml(choiceIn(find(element, "ffData", "ddList"))) }));
      } else if (WRAPPERS.test(name) && element.children.length > 0) {
        splice(startOf(element), startOf(element.children[0]));
        shownIn(element).forEach(visit);
        splice(endOf(element.children.at(-1)), endOf(element));
      } else if (name !== "rt") shownIn(element).forEach(visit);
    };
    visit(root);
    return pieces.join("") + xml.slice(copiedUpTo);
  }

  /** Each is given once, or a few kilobytes of references to a large one would fill the memory. */
  #takeChunk(id = ""): string {
    const html = this.#chunks.get(id) ?? "";
    this.#chunks.delete(id);
    return html;
  }

  /** Puts what each token stands for into mammoth's HTML. */
  afterConversion(html: string): string {
    return html
      .replace(/<input type="checkbox"( checked="checked")? \/>/g, (_, isChecked) => (isChecked ? "☒" : "☐"))
      .replace(new RegExp(`(<li>)?${this.#token}:(\\d+);`, "g"), (_, listItem = "", index) => {
        const { html = "", listValue } = this.#inserts[index] ?? {};
        return listItem && listValue !== undefined ? `<li value="${listValue}">` : listItem + html;
      });
  }
}

/** What a form's drop-down list shows. */
function choiceIn(list: Xml | undefined): string {
  const chosen = attributeOf(find(list, "result") ?? find(list, "default")) ?? 0;
  return attributeOf(elementsIn(list, "listEntry")[Number(chosen)]) ?? "";
}
