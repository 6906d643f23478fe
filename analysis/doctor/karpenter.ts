import { z } from "zod";
import type { Clock } from "../../clients/clock.ts";
import type { KubeClient } from "../../clients/kube.ts";
import { unlessCode } from "../../clients/launch.ts";
import { liveHolders } from "../../clients/leases.ts";
import { isLiveKarpenter } from "../../projections/pods.ts";
import type { Config } from "../../schemas/config.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { KARPENTER_LEASE } from "../../schemas/well-known.ts";
import { ok, skipped, warning, type Finding } from "./check.ts";
import type { Snapshot } from "./snapshot.ts";

const Variable = z.object({ name: z.string(), value: z.string().optional() });
const PodEnv = z.object({ spec: z.object({ containers: z.array(z.object({ env: z.array(Variable).default([]) })) }) });

/** Karpenter's settings of which Kerf has only the default. */
const FIXED = {
  VM_MEMORY_OVERHEAD_PERCENT: "0.075",
  RESERVED_ENIS: "0",
  MIN_VALUES_POLICY: "Strict",
  PREFERENCE_POLICY: "Respect",
};

const karpenterPods = (snapshot: Snapshot) => snapshot.of("Pod").filter(({ entity }) => isLiveKarpenter(entity));

export async function checkKarpenter(kube: KubeClient, clock: Clock, snapshot: Snapshot, { mode }: Config) {
  const holders = await unlessCode(liveHolders(kube, clock, KARPENTER_LEASE), "Forbidden");
  const signs = [
    ...(holders ?? []).map(({ lease, holder }) => `Lease ${lease}, held by ${holder}`),
    ...karpenterPods(snapshot).map(({ entity }) => `Pod ${keyOf(entity)}`),
  ];
  if (signs.length === 0)
    return ok(holders ? "Karpenter is not live." : "Karpenter has no pod. Its Lease may not be read.");
  return mode === "observe"
    ? ok("Karpenter is live, and an observer is safe beside it.", signs)
    : warning("Karpenter is live, so a manager stands down. Scale it to zero to cut over.", signs);
}

/** Where the Karpenter that runs is set up to do what this Kerf would not. */
export function checkSettings(snapshot: Snapshot, { clusterName, interruptionQueue, poolDefaults }: Config): Finding {
  const [pod] = karpenterPods(snapshot);
  if (!pod) return skipped("There is no pod of Karpenter's to compare settings with.");
  const variables = PodEnv.parse(pod.raw).spec.containers.flatMap(({ env }) => env);
  const valueOf = (name: string) => variables.findLast((variable) => variable.name === name)?.value || undefined;
  const isOn = (gate: string) => new RegExp(`(^|,)\\s*${gate}=true`).test(valueOf("FEATURE_GATES") ?? "");
  const kerfs = { ...FIXED, CLUSTER_NAME: clusterName, INTERRUPTION_QUEUE: interruptionQueue?.split("/").at(-1) };
  const differences = Object.entries(kerfs).flatMap(([name, ours]) => {
    const theirs = valueOf(name);
    return theirs === undefined || theirs === ours
      ? []
      : `${name} is ${theirs} for Karpenter, and ${ours ?? "unset"} for Kerf`;
  });
  if (!isOn("NodeRepair") && poolDefaults.repair !== "off")
    differences.push("Karpenter repairs no node. Kerf does, unless kerf.dev/repair is off");
  if (!isOn("SpotToSpotConsolidation"))
    differences.push("Karpenter never replaces spot nodes with cheaper spot nodes. Kerf does");
  return differences.length === 0
    ? ok("Kerf's settings agree with Karpenter's.")
    : warning("Kerf would not behave as this Karpenter is set to.", differences);
}
