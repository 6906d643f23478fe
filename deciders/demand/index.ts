import { isDeleting } from "../../projections/machines.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { isForced } from "../../schemas/reasons/repack.ts";
import { isRepack } from "../core/removal-reasons.ts";
import type { Pass } from "../pass.ts";
import { displacedFrom } from "./displaced.ts";
import { isPreempting } from "./pending.ts";

/** The pods that need a node, by key: the pending ones, then those on machines that are being drained. */
export function demandOf(pass: Pass): Map<string, Pod> {
  const { state } = pass;
  const pending = state.waiting.values().flatMap(({ pod }) => state.pods.get(pod) ?? []);
  const leaving = pass.machines.filter((machine) => {
    const { verdict, reason } = pass.verdictOn(machine.subject) ?? {};
    // A plan has its own replacements, and stops where they do not suffice.
    return verdict === "remove" && reason && (!isRepack(reason) || isForced(reason) || isDeleting(machine));
  });
  const pods = [
    ...pending.filter((pod) => !isPreempting(pass, pod) && !pass.verdictOn({ kind: "Pod", name: keyOf(pod) })),
    ...leaving.flatMap((machine) => displacedFrom(pass, machine)),
  ];
  return new Map(pods.map((pod) => [keyOf(pod), pod]));
}
