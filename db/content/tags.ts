// What makes two tags one, and the tags that stand for a state. The dashboard uses these too.

export const STARRED = "favorite";
export const ARCHIVED = "archive";

/** How many tags an item can have. */
export const MAX_TAGS = 200;

/**
 * The same for a tag in any letter case. Postgres's `lower` depends on the database's locale, so keys are made here.
 * The way through upper case joins "ß" with "ss", and "ı" with "i". "İ" leaves a dot behind, and "Σ" has two forms.
 */
export const tagKey = (tag: string): string =>
  /^[ -~]*$/.test(tag)
    ? tag.toLowerCase()
    : tag.toLowerCase().toUpperCase().toLowerCase().replaceAll("i\u0307", "i").replaceAll("ς", "σ").normalize("NFC");

/** A test of whether a tag is one of `tags`, in any letter case. */
export function isAmong(tags: readonly string[]): (tag: string) => boolean {
  const keys = new Set(tags.map(tagKey));
  return (tag) => keys.has(tagKey(tag));
}

export const isStateTag = isAmong([STARRED, ARCHIVED]);

/** A folder gives its name as a tag. One that happens to be called "Archive" must not archive what is in it. */
export const tagOfFolder = (name: string): string => (isStateTag(name.trim()) ? `${name.trim()} (folder)` : name);

/** What a state's tag does to an item, for a user who may have meant only the word. */
export const effectOf = (stateTag: string) => (tagKey(stateTag) === ARCHIVED ? "archives" : "stars");

export function without(tags: readonly string[], others: readonly string[]): string[] {
  const isOther = isAmong(others);
  return tags.filter((tag) => !isOther(tag));
}
