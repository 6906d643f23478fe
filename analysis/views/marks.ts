/** What Kerf does with a node besides keeping or removing it. */
import { paidFor } from "../../projections/bill/index.ts";
import { commitmentsOf } from "../../projections/bill/commitments.ts";
import { isPrepaid, priceOf } from "../../projections/cost.ts";
import { isBilled, type Machine } from "../../projections/machines.ts";
import type { State } from "../../projections/state.ts";
import { NodeMark, type SurgeView } from "../../schemas/api/cluster.ts";
import type { BufferView } from "../../schemas/buffer-view.ts";
import { isLent } from "../../schemas/deletion-cost.ts";
import { once } from "../../schemas/memo.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { SOFT_TAINTS } from "../../schemas/well-known.ts";
import { bufferViews } from "../buffers.ts";
import { verdictOn } from "./blockers.ts";

export type Marker = (machine: Machine) => NodeMark[];

/** A verdict names a few of a buffer's nodes. Where its seats are recorded, those name all. */
export const buffersOf = ({ verdicts, holdings, claims, nowMs }: State): BufferView[] =>
  bufferViews(verdicts.values(), nowMs).map((view) => {
    const seats = Object.keys(holdings.get(view.name)?.seats ?? {});
    const nodes = seats.map((seat) => claims.get(seat)?.nodeName ?? seat);
    return nodes.length > 0 ? { ...view, nodes, nodeCount: nodes.length } : view;
  });

const isShedding = once((pods: readonly Pod[]) =>
  pods.some(({ steeredCost }) => steeredCost !== undefined && !isLent(steeredCost)),
);

export function markerOf(state: State, buffers: readonly BufferView[], surges: readonly SurgeView[]): Marker {
  const buffering = new Set(buffers.flatMap(({ nodes }) => nodes));
  const surging = new Set(surges.flatMap(({ node, undoing }) => (undoing ? [] : (node ?? []))));
  const isCommitted = commitmentsOf(state).length > 0;
  const reasonOf = ({ subject }: Machine) => verdictOn(state, subject)?.reason.kind;
  const tests: Record<NodeMark, (machine: Machine) => boolean | undefined> = {
    surging: ({ subject }) => surging.has(subject.name),
    ahead: (machine) =>
      state.launches.get(machine.claim?.name ?? "")?.plan?.ahead ?? reasonOf(machine) === "RisingDemand",
    steered: ({ node }) => node?.taints.some(({ key }) => Object.values(SOFT_TAINTS).some((soft) => soft.key === key)),
    shedding: ({ pods }) => isShedding(pods),
    buffer: (machine) => buffering.has(machine.subject.name) || reasonOf(machine) === "Buffer",
    committed: (machine) =>
      isCommitted && isBilled(machine) && Math.round(paidFor(state, machine)) !== (priceOf(state, machine) ?? 0),
    reserved: isPrepaid,
  };
  return (machine) => NodeMark.options.filter((mark) => tests[mark](machine));
}
