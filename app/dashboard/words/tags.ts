/** Tags as they are typed into one field. */
export const splitTags = (typed: string) =>
  typed
    .split(/[,，、]/)
    .map((tag) => tag.trim())
    .filter(Boolean);
