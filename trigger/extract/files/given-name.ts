// What authoring tools fill in when nobody gave a title or a name.
const PLACEHOLDER =
  /^\(?(untitled( document)?[ -]?\d*|unknown|un-named|anonymous|unspecified|word document|(powerpoint )?presentation\d*)\)?$|^microsoft \w+ (- |user$)|\.(pdf|docx?|odt|rtf|pptx?|xlsx?|dvi|tex|e?ps|indd|qxd|tiff?|jpe?g|png)$/i;

/** A title or an author from a file's properties, if a person gave it. */
export function givenName(value: string | null = null): string | null {
  return value && !PLACEHOLDER.test(value) ? value : null;
}
