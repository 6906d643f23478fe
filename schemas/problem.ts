import type { z } from "zod";
import type { Problem } from "./objects/common.ts";

const LONGEST_SHOWN = 80;
const TYPE_NAMES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a mapping",
  record: "a mapping",
};

/** A value for a message: short, quoted, and never the contents of a list or mapping. */
export function showValue(value: unknown): string {
  if (typeof value === "string")
    return JSON.stringify(value.length > LONGEST_SHOWN ? `${value.slice(0, LONGEST_SHOWN)}…` : value);
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  if (value === null || value === undefined) return "empty";
  return Array.isArray(value) ? "a list" : "a mapping";
}

/** Such as `spec.disruption.budgets[0].nodes` or `metadata.annotations["kerf.dev/pause"]`. */
export function fieldOf(path: readonly PropertyKey[]): string {
  const steps = path.map((step) =>
    typeof step === "string" && /^[A-Za-z_][\w-]{0,62}$/.test(step) ? `.${step}` : `[${showValue(step)}]`,
  );
  return steps.join("").replace(/^\./, "");
}

function explain(issue: z.core.$ZodIssue): string {
  const found = issue.input === undefined ? "" : `, not ${showValue(issue.input)}`;
  switch (issue.code) {
    case "invalid_type":
      if (issue.input === null || issue.message.endsWith("received undefined")) return "is required";
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}${found}`;
    case "invalid_value":
      return `must be ${issue.values.length > 1 ? "one of " : ""}${issue.values.map(String).join(", ")}${found}`;
    case "too_small":
      if (issue.origin === "array" || issue.origin === "string")
        return issue.minimum === 1 ? "must not be empty" : `must have a length of at least ${issue.minimum}`;
      return `must be ${issue.inclusive === false ? "more than" : "at least"} ${issue.minimum}${found}`;
    case "too_big":
      if (issue.origin === "array") return `must have at most ${issue.maximum} entries`;
      if (issue.origin === "string") return `must have at most ${issue.maximum} characters`;
      return `must be ${issue.inclusive === false ? "less than" : "at most"} ${issue.maximum}${found}`;
    case "unrecognized_keys":
      return "is not a known field";
    case "custom":
      return issue.message;
    default:
      return `${issue.message}${found}`;
  }
}

/** The first thing wrong. Parse with `{ reportInput: true }` to have zod's own checks name the offending value. */
export function problemOf(error: z.ZodError): Problem {
  const [issue] = error.issues;
  if (!issue) return { field: "", message: "is not valid" };
  const path = issue.code === "unrecognized_keys" ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
  return { field: fieldOf(path), message: explain(issue) };
}
