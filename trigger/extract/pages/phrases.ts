// Patterns are written as lists, with a comma and a space or a new line between entries. Case never matters.

export const alternatives = (list: string): string => list.trim().split(/,\s+/).join("|");

/** Matches a text that is one of these, whatever punctuation is around it. */
export function phrases(list: string): RegExp {
  return new RegExp(`^[\\s¿¡–—-]*(?:${alternatives(list)})[\\s.…:：!！?？。>»›–—-]*$`, "i");
}

/** Matches a text that begins with one of these. */
export function openings(list: string): RegExp {
  return new RegExp(`^[¿¡]?(?:${alternatives(list)})`, "i");
}

/** Matches a text that holds one of these. */
export function mentions(list: string): RegExp {
  return new RegExp(alternatives(list), "i");
}
