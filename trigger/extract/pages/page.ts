import type { EmbeddedPictures } from "../embedded-pictures.js";

export type PageKind = "article" | "product" | "book" | "video" | "webpage";

export type Price = { amount: string; currency: string | null };

export type Page = {
  kind: PageKind;
  title: string | null;
  /** The main text, with an empty line between paragraphs. */
  text: string;
  /** The same with its structure, links and pictures. Show it only through `safeTree`. */
  html: string;
  /** The pictures that it holds within itself, by their addresses in `html`. */
  embedded: EmbeddedPictures;
  /** Several are joined by commas. */
  author: string | null;
  /** ISO 8601. */
  publishedAt: string | null;
  site: string | null;
  description: string | null;
  /** Absolute, and http or https. */
  imageUrl: string | null;
  /** ISO 639-1. What the page says of itself, which is often only its template's default. */
  declaredLanguage: string | null;
  price: Price | null;
};

export const BLANK_PAGE: Page = {
  ...{ kind: "webpage", title: null, text: "", html: "", author: null, publishedAt: null, site: null },
  ...{ description: null, imageUrl: null, declaredLanguage: null, price: null, embedded: new Map() },
};

/** A page as it was fetched. Neither address holds a password. */
export type Original = {
  bytes: Buffer;
  /** The whole header, which may name the encoding. */
  contentType: string | null;
  /** Where the redirects ended. */
  url: string;
  requestedUrl: string;
};

/** The first page, then an article's further pages in order. */
export type Originals = [Original, ...Original[]];

/** Drops control characters and mends broken Unicode, neither of which a database will store. */
export function storable(text: string): string {
  return text.replace(/[^\P{Cc}\t\n]|[\u00ad\ufeff]/gu, "").toWellFormed();
}
