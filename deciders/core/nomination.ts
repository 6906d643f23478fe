import { wait, type Verdict } from "../../schemas/verdicts.ts";
import type { Context } from "./context.ts";
import { samplePods } from "./pods.ts";

/** What keeps a claim that is promised to pods. Only a plan promises one to pods that still have a node. */
export function nominationOf({ ledger }: Context, claim: string | undefined): Verdict | undefined {
  const pods = ledger.expectedPods.get(claim ?? "");
  const isOfPlan = pods?.[0]?.status.nodeName !== undefined;
  return pods && wait({ kind: "Nominated", pods: samplePods(pods), ...(isOfPlan && { ofPlan: true }) });
}
