import { useLocation, useSearchParams } from "react-router";
import type { WhatIfRequest } from "../../../schemas/what-if.ts";

/** The what-if that the URL asks for. YAML is in the fragment, which no server limits in length or logs. */
export function useTrial() {
  const [query] = useSearchParams();
  const trial = {
    set: query.getAll("set"),
    apply: new URLSearchParams(useLocation().hash.slice(1)).get("apply") ?? undefined,
    since: query.get("since") ?? undefined,
    until: query.get("until") ?? undefined,
  } satisfies WhatIfRequest;
  // `run` overrules: `no` keeps a cancelled trial in the form, and `yes` plays one that changes nothing.
  const run = query.get("run");
  return { trial, isAsked: run ? run === "yes" : trial.set.length > 0 || trial.apply !== undefined };
}
