import { clutterOf } from "./clutter.js";
import type { Element, Html } from "./html.js";
import type { Metadata } from "./metadata.js";
import { type Paragraph, paragraphsOf } from "./paragraphs.js";

const P = { comm: 0.9, guard: 0.5, a: 0.7, b: 0.85, link: 0.7, min: 30 };

export function mainText(html: Html, metadata: Metadata) {
  const { root, elements } = html;
  const all = totals(
    html,
    paragraphsOf(root, () => false),
    prose,
  );
  const total = all(root);
  const clutter = new Set(
    elements.filter((e) => {
      const c = clutterOf(e);
      return c && all(e) <= total * (c === "comments" ? P.comm : P.guard);
    }),
  );
  const paragraphs = paragraphsOf(root, (e) => clutter.has(e));
  const weight = totals(html, paragraphs, prose);
  const isArticle = metadata.kind === "article";
  let container = root;
  for (;;) {
    const next = container.children.find(
      (c) => typeof c !== "string" && c.tag !== "p" && weight(c) > weight(container) * (isArticle ? P.a : P.b),
    );
    if (typeof next !== "object") break;
    container = next;
  }
  const kept = paragraphsOf(container, (e) => clutter.has(e)).filter((p) => p.linked < P.link);
  return { text: kept.map((p) => p.text).join("\n\n"), readsAsArticle: false };
}
function prose({ size, linked }: Paragraph) {
  return linked > 0.5 ? 0 : Math.max(0, size * (1 - linked) - P.min);
}
function totals({ elements }: Html, paragraphs: Paragraph[], value: (p: Paragraph) => number) {
  const sums = new Map<Element, number>();
  const of = (e: Element) => sums.get(e) ?? 0;
  for (const p of paragraphs) sums.set(p.element, of(p.element) + value(p));
  for (const e of elements.toReversed()) if (e.parent && of(e)) sums.set(e.parent, of(e.parent) + of(e));
  return of;
}
