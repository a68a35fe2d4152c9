/** Postgres stores neither NUL nor half a surrogate pair, and one of them fails the whole statement. */
export function cleanText(text: string): string {
  return text.replaceAll("\0", "").toWellFormed();
}

/** The value in JSON, with every string and key cleaned. */
export function toCleanJson(value: unknown): string | undefined {
  // `stringify` escapes exactly these characters. Matching escaped backslashes too keeps the scan in step.
  return JSON.stringify(value)?.replace(/\\(?:\\|u0000|(ud[89a-f]..))/g, (sequence, surrogate) =>
    surrogate ? "\ufffd" : sequence === "\\\\" ? sequence : "",
  );
}

/** The value as JSON would carry it, with every string and key cleaned. */
export function cleanJson<Value>(value: Value): Value {
  const json = toCleanJson(value);
  return json === undefined ? value : JSON.parse(json);
}

/** Masks the password of every URL in the text. */
export function hideUrlPasswords(text: string): string {
  return text.replace(/(:\/\/[^\s/:"]*:)[^\s/"]+@/g, "$1***@");
}

const MAX_MESSAGE_LENGTH = 1000;

/** A message as it may be stored and shown. */
export function storableMessage(message: string): string {
  return cleanText(hideUrlPasswords(message).slice(0, MAX_MESSAGE_LENGTH));
}
