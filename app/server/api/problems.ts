// Why a value was refused, in a sentence that the dashboard can show beside a form.
import { z } from "zod";

function bound(issue: z.core.$ZodRawIssue<z.core.$ZodIssueTooBig | z.core.$ZodIssueTooSmall>): string | undefined {
  const [side, limit] = issue.code === "too_big" ? ["at most", issue.maximum] : ["at least", issue.minimum];
  const count = `${side} ${limit.toLocaleString("en")}`;
  if (issue.inclusive === false) return undefined;
  if (issue.origin !== "string" && issue.origin !== "array") return `must be ${count}`;
  if (issue.code === "too_small" && limit === 1) return "cannot be empty";
  return `can have ${count} ${issue.origin === "string" ? "characters" : "entries"}`;
}

function inWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "too_big" || issue.code === "too_small") return bound(issue);
  if (issue.code === "invalid_value") return `must be one of: ${issue.values.join(", ")}`;
  if (issue.code === "invalid_type" && issue.input === undefined) return "is missing";
  return undefined;
}

// Routes are validated by a library that passes no options, so the wording can be given only for the whole process.
z.config({
  customError(issue) {
    const field = issue.path?.findLast((part) => typeof part === "string") ?? "value";
    const words = inWords(issue);
    return words && `The ${field.replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)} ${words}.`;
  },
});

/** Names each bad field, as in `limit: The limit must be at most 200.` */
export function describeProblems({ issues }: z.ZodError): string {
  const problems = issues.map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message));
  return problems.slice(0, 10).join("; ");
}
