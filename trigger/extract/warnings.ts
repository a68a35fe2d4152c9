/** An item has one warning, which says all that is missing from it. Null if there is nothing to say. */
export function joinWarnings(...warnings: (string | null | undefined)[]): string | null {
  return warnings.filter(Boolean).join(" ") || null;
}
