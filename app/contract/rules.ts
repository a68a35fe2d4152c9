// The pure rules of the server and of lower layers that the browser applies too. Nothing here may import Node or the database.

export { type DateOrder, isDayOnly, PERIOD_EXPECTED, parsePeriod } from "../../db/content/dates.js";
export { ARCHIVED, effectOf, isAmong, isStateTag, STARRED, tagKey, without } from "../../db/content/tags.js";
export { hideUrlPasswords } from "../../db/text.js";
export { asksForPassword } from "../../trigger/extract/files/pdf-lock.js";
export { FILE_TOO_LARGE, MAX_FILE_BYTES } from "../../trigger/extract/limits.js";
export { ABBREVIATION, HAS_SPACES_IN_PATH, parseLink, withoutPunctuation } from "../../trigger/extract/link.js";

/** In a reply, whom it is for. A request that sends it back is refused if its caller is now another. */
export const CALLER_HEADER = "intake-caller";
