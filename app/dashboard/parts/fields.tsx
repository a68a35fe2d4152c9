import { hideUrlPasswords } from "../../contract/rules.js";

function asText(value: unknown): string {
  if (typeof value === "string") return hideUrlPasswords(value);
  return JSON.stringify(value, (_key, part) => (typeof part === "string" ? hideUrlPasswords(part) : part), 2);
}

/** Every field of a record under its name in the API, so that a field added there shows up here by itself. */
export function Fields({ of }: { of: object }) {
  return (
    <dl className="fields">
      {Object.entries(of).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd className={value === null ? "faint" : undefined}>{asText(value)}</dd>
        </div>
      ))}
    </dl>
  );
}
