import { linesOf, underlyingErrors } from "../../contract/thrown.js";
import type { AttemptError } from "../../contract/types.js";
import { Disclosure } from "../parts/disclosure.js";

/** What an attempt threw, where that says more than its message for users. */
export function Thrown({ error }: { error: AttemptError }) {
  const errors = underlyingErrors(error);
  const [first] = errors;
  if (!first) return null;
  return (
    <Disclosure summary={<code>{`${first.name}: ${first.message}`.slice(0, 120)}</code>}>
      <pre className="thrown">{linesOf(errors).join("\n")}</pre>
    </Disclosure>
  );
}
