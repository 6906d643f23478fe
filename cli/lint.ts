import { lintOf } from "../analysis/lint/index.ts";
import { Manifests } from "../analysis/lint/manifests.ts";
import { withMoment } from "../analysis/source.ts";
import type { Lint, LintFinding, Severity } from "../schemas/lint.ts";
import { counted } from "../schemas/values/text.ts";
import { sourceOptions, type ReadFlags } from "./flags.ts";
import { CheckFailed } from "./options.ts";
import { styled, wrapped, type Line, type Terminal } from "./terminal.ts";

export interface LintFlags extends ReadFlags {
  failOn: Severity | "never";
}

const findingLines = ({ severity, rule, object, field, message, fix }: LintFinding): Line[] => [
  [
    styled(severity === "error" ? "red" : "yellow", severity.padEnd(9)),
    styled("bold", object),
    field && `: ${field}`,
    styled("dim", `  (${rule})`),
  ],
  ...wrapped(" ".repeat(9), message),
  ...wrapped(styled("green", "Fix: ".padStart(14)), fix),
  "",
];

const lintLines = ({ findings, errors, warnings }: Lint): Line[] => [
  ...findings.flatMap(findingLines),
  findings.length > 0 ? `${counted(errors, "error")} and ${counted(warnings, "warning")}.` : "No problems were found.",
];

export async function lint(terminal: Terminal, sources: string[], flags: LintFlags): Promise<void> {
  const manifests = new Manifests();
  // A few manifests are worth checking alone, and what their lack of nodes does to a plan is beside the point.
  const warn = (message: string) => {
    if (!/^the dump has no (Node|NodeClaim|Pod)s/.test(message)) terminal.warn(message);
  };
  const options = {
    ...(await sourceOptions(terminal, flags)),
    warn,
    onObject: manifests.add,
    onReplicas: false as const,
  };
  const result = await withMoment(sources, options, ({ state }) => lintOf(state, manifests));
  await (flags.output === "json" ? terminal.json(result) : terminal.print(lintLines(result)));
  const failures = { never: 0, error: result.errors, warning: result.findings.length }[flags.failOn];
  if (failures > 0) throw new CheckFailed();
}
