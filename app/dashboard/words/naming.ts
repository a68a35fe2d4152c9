// What an item is called, and where it came from. None of it shows a link's password.

import type { CardView } from "../../contract/items.js";
import { hideUrlPasswords } from "../../contract/rules.js";
import type { Kind } from "../../contract/types.js";

export const KIND_NAMES: Record<Kind, string> = {
  article: "Article",
  product: "Product",
  book: "Book",
  video: "Video",
  webpage: "Web page",
  image: "Image",
  document: "Document",
};

/** The link to follow, without its credentials. Undefined unless it is http or https. */
export function outwardLink(url: string | null): string | undefined {
  if (!url || !/^https?:/i.test(url) || !URL.canParse(url)) return undefined;
  return Object.assign(new URL(url), { username: "", password: "" }).href;
}

export const shortLink = (url: string | null) => outwardLink(url)?.replace(/^https?:\/\/(www\.)?|\/$/g, "");

export function titleOf({ id, title, url, hasContent }: Pick<CardView, "id" | "title" | "url" | "hasContent">): string {
  return hideUrlPasswords(title ?? shortLink(url) ?? (hasContent ? "Untitled" : id));
}

export function sourceOf({ host, hasContent, firstTask }: CardView): string {
  return hasContent ? (host?.replace(/^www\./, "") ?? "Upload") : firstTask;
}

export function priceOf({ price }: Pick<CardView, "price">): string | undefined {
  return price ? [price.amount, price.currency].join(" ").trim() : undefined;
}
