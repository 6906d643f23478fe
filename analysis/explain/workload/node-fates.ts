/** What was happening to each node, for telling why a pod left it. */
import type { Foldable } from "../../../projections/fold.ts";
import { isManaging, type State } from "../../../projections/state.ts";
import { commandId } from "../../../schemas/commands/index.ts";
import type { KarpenterEvent } from "../../../schemas/karpenter-event.ts";
import { memo } from "../../../schemas/memo.ts";
import { isTrue } from "../../../schemas/objects/common.ts";
import type { NodeClaim } from "../../../schemas/objects/node-claim.ts";
import type { Node } from "../../../schemas/objects/node.ts";
import type { RemovalReason } from "../../../schemas/reasons/removal.ts";
import type { Event } from "../../../schemas/records.ts";
import { own } from "../../../schemas/values/scalars.ts";
import { hasTaint } from "../../../schemas/values/taints.ts";
import { DISRUPTED_TAINT } from "../../../schemas/well-known.ts";

const AUTOSCALER_TAINT = "ToBeDeletedByClusterAutoscaler";

/** The reasons of the Events in which Karpenter passes on EC2's notices. */
const NOTICES: Record<string, string> = {
  SpotInterrupted: "EC2 reclaimed the spot instance.",
  CapacityReservationInstanceInterrupted: "EC2 took back the instance's capacity reservation.",
  InstanceStopping: "The instance was being stopped.",
  InstanceTerminating: "The instance was being terminated.",
  InstanceUnhealthy: "AWS reported the instance unhealthy.",
};

export const FATE_TYPES: readonly Event["type"][] = ["NodeAdded", "NodeChanged", "NodeConditionChanged", "NodeRemoved"];
export const FATE_TEXTS = [
  '"type":"Disrupt"',
  '"type":"RollBackRemoval"',
  '"DisruptionReason"',
  ...["DisruptionTerminating", ...Object.keys(NOTICES)].map((reason) => `"reason":"${reason}"`),
];

/** What may be heard only after a pod has left. */
interface News {
  karpenterReason?: string;
  notice?: { reason: string; message: string };
  goneAtMs?: number;
  /** Kubernetes may give up on the pods of a silent node before Kerf starts to remove it. */
  removal?: KerfsRemoval & { atMs: number };
}

interface KerfsRemoval {
  /** That of its plan, where it has one. */
  id: string;
  instanceId: string;
  reason: RemovalReason;
  advice: boolean;
}

/** A node at the moment when a pod leaves it. */
export interface Fate {
  removal?: KerfsRemoval;
  /** `kerf` is a manager whose log this is not. */
  drainer?: "kerf" | "karpenter" | "autoscaler" | "cordon";
  isDown: boolean;
  news: Readonly<News>;
}

function drainerOf(state: State, node: Omit<Node, "conditions">): Fate["drainer"] {
  if (hasTaint(node.taints, DISRUPTED_TAINT) && !isManaging(state)) return node.taintedByKerf ? "kerf" : "karpenter";
  if (node.taints.some(({ key }) => key === AUTOSCALER_TAINT)) return "autoscaler";
  return node.cordoned ? "cordon" : undefined;
}

export class NodeFates {
  readonly #removals = new Map<string, KerfsRemoval>();
  readonly #news = new Map<string, News>();

  begin({ removals }: State): void {
    for (const { node, id, plan, instanceId, reason } of removals.values())
      if (node !== undefined) this.#removals.set(node, { id: plan ?? id, instanceId, reason, advice: false });
  }

  of(state: State, name: string): Fate {
    const node = state.nodes.get(name);
    return {
      removal: this.#removals.get(name),
      drainer: node && drainerOf(state, node),
      isDown: (node?.conditions.Ready?.status ?? "True") !== "True",
      news: this.#newsOf(name),
    };
  }

  /** Takes the state as it is before the record. */
  add(state: State, record: Foldable): void {
    const { type, data, atMs } = record;
    if (type === "Decision") this.#noteDecision(record);
    if (type === "KarpenterEventObserved") this.#noteEvent(data);
    if (type === "NodeClaimObserved" && !isManaging(state)) this.#noteClaim(data);
    if (type === "NodeRemoved") this.#newsOf(data.key).goneAtMs = atMs;
    // EC2 hands out addresses again, and with them Nodes' names.
    if (type === "NodeAdded" && this.#news.get(data.name)?.goneAtMs !== undefined) this.#forget(data.name);
    const before = type === "NodeChanged" ? state.nodes.get(data.name) : undefined;
    if (type === "NodeChanged" && before && drainerOf(state, before) === "karpenter" && !drainerOf(state, data))
      this.#forget(data.name);
  }

  #newsOf(node: string): News {
    return memo(this.#news, node, () => ({}));
  }

  #forget(node: string): void {
    this.#news.delete(node);
    this.#removals.delete(node);
  }

  #noteDecision({ data: { commands, sawSeq, advice }, atMs }: Extract<Foldable, { type: "Decision" }>): void {
    commands.forEach((command, index) => {
      if (command.type === "RollBackRemoval")
        for (const [node, { instanceId }] of this.#removals)
          if (instanceId === command.instanceId) this.#removals.delete(node);
      if (command.type !== "Disrupt") return;
      const id = command.plan ?? commandId(sawSeq, index);
      // Advice moves no pod, but that of an interruption tells what EC2 did.
      for (const { node, instanceId, reason } of command.remove) {
        if (node === undefined || (advice && (reason.kind !== "Interrupted" || reason.cause === "Rebalance"))) continue;
        const removal = { id, instanceId, reason, advice };
        this.#removals.set(node, removal);
        this.#newsOf(node).removal = { ...removal, atMs };
      }
    });
  }

  #noteEvent({ subject, reason, message }: KarpenterEvent): void {
    if (subject.kind !== "Node") return;
    const notice = own(NOTICES, reason);
    const news = this.#newsOf(subject.name);
    if (reason === "DisruptionTerminating") news.karpenterReason = message.split(": ").at(-1);
    // The end of every instance is announced, that of a node which Karpenter has just drained too.
    else if (notice !== undefined && news.karpenterReason === undefined) news.notice ??= { reason, message: notice };
  }

  #noteClaim({ nodeName, conditions }: NodeClaim): void {
    if (nodeName !== undefined && isTrue(conditions, "DisruptionReason"))
      this.#newsOf(nodeName).karpenterReason = conditions.DisruptionReason?.reason;
  }
}
