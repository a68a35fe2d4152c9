import { baseOf, type Element, type Html, labelOf, withTag } from "./html.js";

const PAGE_WORD = "page|paged|pagenum|pageno|pg|seite|pagina|sayfa|strona|sida|halaman|trang";
const PAGE_PARAMETER = new RegExp(`^(?:${PAGE_WORD})$`, "i");
const NUMBERED_PATH = new RegExp(`[/_,-](?:${PAGE_WORD})[/_-]?(\\d{1,3})$`, "i");
const NEXT_LABEL =
  /next|continue|weiter|nächste|suivant|siguiente|próxim|seguinte|successiv|avanti|volgende|następn|sonraki|далее|следующ|次|下一|다음|^[›»>→]$/i;

/**
 * The address of an article's next page, when `count` pages have been read from `first` on. Blogs and manuals call
 * their next post or chapter "next" too, so the address itself must be the first one with the next page number.
 */
export function nextPage(html: Html, url: URL, first: URL, count: number): URL | null {
  const start = numbered(first);
  const wanted = (start.number ?? 1) + count;
  const base = baseOf(html, url);
  const isNext = ({ attributes: { rel = "" } }: Element) => /\bnext\b/i.test(rel);
  const links = withTag(html, "a", "link").filter(
    (link) => link.attributes.href?.includes(String(wanted)) && (link.tag === "a" || isNext(link)),
  );

  for (const link of links) {
    if (!isNext(link) && !isLabelledAsNext(link, wanted)) continue;
    const target = URL.parse(link.attributes.href ?? "", base.href);
    if (target?.origin !== first.origin || /comment/i.test(target.hash)) continue;
    const { stem, number } = numbered(target);
    const follows =
      number === null
        ? new RegExp(`^(?:[/_,-]p?|\\?p=)${wanted}$`).test(
            stem.startsWith(start.stem) ? stem.slice(start.stem.length) : "",
          )
        : number === wanted && (stem === start.stem || (isNext(link) && link.tag === "a"));
    if (follows) return Object.assign(target, { hash: "" });
  }
  return null;
}

function isLabelledAsNext(link: Element, wanted: number): boolean {
  const label = labelOf(link);
  if (label.length > 80) return false;
  const { class: classes, title, "aria-label": spoken } = link.attributes;
  return (
    label.match(/\d+/)?.[0] === String(wanted) ||
    [label, classes, title, spoken].some((name) => NEXT_LABEL.test(name ?? ""))
  );
}

/** Splits an address into the page number that it spells out, such as `?page=2` or `/page/2`, and the rest. */
function numbered({ pathname, searchParams }: URL): { stem: string; number: number | null } {
  const path = pathname.replace(/\/$|\.(s?html?|php|aspx?)$/i, "");
  const parameters = [...searchParams].filter(([name]) => !name.startsWith("utm_"));
  const parameter = parameters.find(([name, value]) => PAGE_PARAMETER.test(name) && /^\d{1,3}$/.test(value));
  const query = String(new URLSearchParams(parameters.filter((other) => other !== parameter)));
  const number = parameter?.[1] ?? NUMBERED_PATH.exec(path)?.[1];
  return { stem: path.replace(NUMBERED_PATH, "") + (query && `?${query}`), number: number ? Number(number) : null };
}
