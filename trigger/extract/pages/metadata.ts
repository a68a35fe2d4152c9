import { bylineOf } from "./byline.js";
import { baseOf, type Element, type Html, isInside, labelOf, withTag } from "./html.js";
import { bodyOf, isA, linkedThings, propertyOfEach, type Thing, textValue, thingsIn } from "./linked-data.js";
import type { Page, PageKind, Price } from "./page.js";
import { headlineOf, shownName, withoutSiteName } from "./title.js";
import { amount, imageUrl, isoDate, languageCode, line } from "./values.js";

export type Metadata = Omit<Page, "text" | "html" | "embedded"> & {
  /** The heading that shows the title. */
  headline: Element | undefined;
  isDiscussion: boolean;
  /** The whole description of a product or a book, which shops often show only by script. */
  blurb: string | null;
  /** The text as JSON-LD states it. */
  statedBody: string | null;
};

const SCHEMA_TYPES: Record<PageKind, RegExp> = {
  book: /^(Book|Audiobook)$/,
  product: /^(Individual)?Product(Group|Model)?$/,
  article: /Article$|^(BlogPosting|LiveBlogPosting|Report|Recipe)$/,
  video: /^(VideoObject|Movie|TVEpisode)$/,
  webpage: /Page$|Posting$/,
};

/** What a page says about itself, in JSON-LD, Open Graph, microdata and plain tags. */
export function readMetadata(html: Html, url: URL, forcedKind?: PageKind): Metadata {
  const things = linkedThings(html);
  const tagged = metaTags(html);
  const meta = (...names: string[]) => names.flatMap((name) => tagged.get(name) ?? []);
  const described = html.elements.filter(({ attributes }) => attributes.itemprop || attributes.itemtype);
  const itemTypes = microdataThings(described);

  const kind = forcedKind ?? kindOf(things, itemTypes, meta("og:type")[0]?.toLowerCase() ?? "");
  const ofKind = (wanted: PageKind) => things.find((thing) => isA(thing, SCHEMA_TYPES[wanted]));
  const subject = ofKind(kind) ?? ofKind("article") ?? ofKind("webpage") ?? {};
  const namesIn = (value: unknown) => propertyOfEach(value, "name", things).map((name) => textValue(name));
  const microdata = (property: string) =>
    described.filter(({ attributes }) => attributes.itemprop === property).slice(0, 5);

  const host = url.hostname.replace(/^www\./, "");
  const website = things.find((thing) => isA(thing, /^WebSite$/));
  const publishers = kind === "book" ? [] : namesIn(subject.publisher);
  const site = first(
    [...meta("og:site_name"), textValue(website?.name), ...publishers, ...meta("application-name")],
    line,
  );
  const [h1] = withTag(html, "h1");
  const heading = h1 ? line(labelOf(h1)) : null;
  const name =
    kind === "webpage"
      ? null
      : shownName([textValue(subject.headline), textValue(subject.name)], [html.title, heading]);
  const shared = meta("og:title", "twitter:title", "citation_title").filter((title) => title !== site);
  const isGoods = kind === "product" || kind === "book";
  const fullTitle = first([isGoods ? name : null, ...shared, name, html.title, heading], line);
  const title =
    fullTitle && withoutSiteName(fullTitle, heading, [site ?? host, host, host.replace(/^[a-z]{2}\.(?=.*\.)/, "")]);
  const headline = headlineOf(html, [title, html.title]);
  const isDiscussion = [...things, ...itemTypes].some((thing) => isA(thing, /^(DiscussionForumPosting|QAPage)$/));
  const discussion = isDiscussion
    ? things.find((thing) => isA(thing, /^(DiscussionForumPosting|Question)$/))
    : undefined;

  const base = baseOf(html, url);
  const images = [
    ...meta("og:image", "og:image:secure_url", "og:image:url", "twitter:image", "twitter:image:src"),
    ...propertyOfEach(subject.image ?? subject.thumbnailUrl, "url", things),
    html.elements.find(({ attributes }) => attributes.rel === "image_src")?.attributes.href,
    ...microdata("image").map(({ attributes }) => attributes.content ?? attributes.src),
  ];
  const authors = [
    namesIn(subject.author ?? subject.creator),
    meta("book:author", "books:author", "citation_author"),
    ...meta("author", "article:author", "dc.creator", "parsely-author").map((author) => [author]),
    microdata("author").slice(0, 1).map(itemValue),
    [itemValue(withTag(html, "a").find(({ attributes }) => attributes.rel === "author"))],
  ];
  const dates = [
    subject.datePublished ?? subject.uploadDate,
    ...meta("article:published_time", "book:release_date", "citation_publication_date", "citation_date"),
    ...microdata("datePublished").map(itemValue),
    ...meta("date", "pubdate", "dc.date", "dc.date.issued", "dcterms.created", "parsely-pub-date"),
    withTag(html, "time").find((element) => isInside(element, "article"))?.attributes.datetime,
  ];
  const descriptions = [...meta("og:description", "description", "twitter:description"), subject.description];
  const languages = [withTag(html, "html")[0]?.attributes.lang, ...meta("content-language", "og:locale")];
  const prices = [
    ...offeredPrices([subject, ofKind("product") ?? {}]),
    ...["product", "og"].map((prefix) => price(meta(`${prefix}:price:amount`)[0], meta(`${prefix}:price:currency`)[0])),
    price(itemValue(microdata("price")[0]), itemValue(microdata("priceCurrency")[0])),
  ];

  return {
    kind,
    headline,
    statedBody: isGoods ? null : bodyOf(discussion ?? subject),
    isDiscussion,
    blurb: isGoods ? textValue(subject.description, 5000) : null,
    title,
    author: first(authors, joinNames) ?? (kind === "product" ? null : line(bylineOf(html, headline))),
    publishedAt: first(dates, isoDate),
    site: site ?? host,
    description: first(descriptions, (value) => textValue(value, 2000)),
    imageUrl: first(images, (value) => imageUrl(value, base)),
    declaredLanguage: first([...languages, subject.inLanguage], languageCode),
    price: isGoods ? (prices.find(Boolean) ?? null) : null,
  };
}

function first<From>(candidates: From[], clean: (candidate: From) => string | null): string | null {
  for (const candidate of candidates) {
    const value = clean(candidate);
    if (value) return value;
  }
  return null;
}

function metaTags(html: Html): Map<string, string[]> {
  const values = new Map<string, string[]>();
  for (const { attributes } of withTag(html, "meta")) {
    const content = attributes.content?.trim();
    if (!content) continue;
    for (const name of [attributes.property, attributes.name, attributes["http-equiv"]]) {
      const key = name?.toLowerCase();
      if (key) values.set(key, [...(values.get(key) ?? []), content].slice(0, 50));
    }
  }
  return values;
}

function itemValue(element: Element | undefined): string | null {
  if (!element) return null;
  const name = element.children.find((child) => typeof child !== "string" && child.attributes.itemprop === "name");
  if (typeof name === "object") return itemValue(name);
  return element.attributes.content ?? element.attributes.datetime ?? labelOf(element);
}

function microdataThings(elements: Element[]): Thing[] {
  return elements
    .filter(({ attributes }) => attributes.itemtype && (!attributes.itemprop || attributes.itemprop === "mainEntity"))
    .map(({ attributes }) => ({ "@type": attributes.itemtype }));
}

/** A review mentions a product and a news story embeds a video, so being an article comes before both. */
function kindOf(things: Thing[], itemTypes: Thing[], openGraphType: string): PageKind {
  const declares = (kind: PageKind, most = 2) => {
    const count = (list: Thing[]) => list.filter((thing) => isA(thing, SCHEMA_TYPES[kind])).length;
    // A page with many of a kind is a list of them.
    const found = count(things) || count(itemTypes);
    return found > 0 && found <= most;
  };
  if (/^books?(\.book)?$/.test(openGraphType)) return "book";
  if (/^(og:)?product(\.item)?$/.test(openGraphType)) return declares("book") ? "book" : "product";
  if (openGraphType.startsWith("video")) return "video";
  if (declares("article", 5)) return "article";
  const declared = (["book", "product"] as const).find((kind) => declares(kind));
  if (declared) return declared;
  if (openGraphType === "article") return "article";
  return declares("video") && openGraphType !== "website" ? "video" : "webpage";
}

function offeredPrices(subjects: Thing[]): (Price | null)[] {
  return subjects
    .flatMap((subject) => [subject, ...thingsIn(subject.hasVariant), ...thingsIn(subject.workExample)])
    .flatMap((goods) => thingsIn(goods.offers))
    .flatMap((offer) => [offer, ...thingsIn(offer.priceSpecification), ...thingsIn(offer.offers)])
    .map((offer) => price(offer.price ?? offer.lowPrice, offer.priceCurrency));
}

function price(value: unknown, currency: unknown): Price | null {
  const figure = amount(value);
  return figure
    ? { amount: figure, currency: /^[A-Z]{3}$/.exec(line(currency)?.toUpperCase() ?? "")?.[0] ?? null }
    : null;
}

function joinNames(candidates: (string | null)[]): string | null {
  const names = candidates.map((name) => line(name)?.replace(/^by:? /i, "") ?? "");
  return line([...new Set(names.filter((name) => name && name.length <= 150 && !/^https?:/.test(name)))].join(", "));
}
