import type { Rows } from "../schemas/keyframe.ts";
import { isTrue } from "../schemas/objects/common.ts";
import { instanceIdOf } from "../schemas/objects/instance.ts";
import type { NodeClass } from "../schemas/objects/node-class.ts";
import type { Node } from "../schemas/objects/node.ts";
import { digestOf, sameValue } from "../schemas/values/canonical.ts";
import { amountOf, type Resources } from "../schemas/values/resources.ts";
import { own } from "../schemas/values/scalars.ts";
import { LABEL } from "../schemas/well-known.ts";
import type { MutableState, State } from "./state.ts";

export type Measures = Rows["measured"]["types"];
export type NodeSize = Measures[string];

/** What a kubelet knows from its start. Anything else is a device's, which appears late and may drop out. */
const BUILT_IN = new Set(["cpu", "memory", "pods", "ephemeral-storage"]);

const digests = new WeakMap<NodeClass, string>();

export function settingsOf(nodeClass: NodeClass | undefined): string | undefined {
  if (!nodeClass) return undefined;
  const { family, kubelet, blockDeviceMappings, instanceStorePolicy, userDataHash } = nodeClass;
  const digest =
    digests.get(nodeClass) ?? digestOf({ family, kubelet, blockDeviceMappings, instanceStorePolicy, userDataHash });
  digests.set(nodeClass, digest);
  return digest;
}

/** What nodes launched under the class's present settings have reported, by type. The same object until that changes. */
export function measuresOf(state: State, className: string): Measures | undefined {
  const row = state.measured.get(className);
  return row?.settings === settingsOf(state.classes.get(className)) ? row?.types : undefined;
}

/** The class's row, begun anew if its settings have changed. */
function currentRow(state: MutableState, className: string): Rows["measured"] {
  const before = state.measured.get(className);
  const settings = settingsOf(state.classes.get(className));
  // While a class is gone its row stays, so that one made under the same name is compared with it.
  if (before && (before.settings === settings || settings === undefined)) return before;
  const row =
    before?.settings === undefined
      ? { ...(settings !== undefined && { settings }), types: before?.types ?? {} }
      : { settings, sinceMs: state.nowMs, types: {} };
  state.measured.set(className, row);
  return row;
}

function merge(known: Resources, seen: Resources): Resources {
  const changes = Object.entries(seen).filter(([name, amount]) => {
    const before = amountOf(known, name);
    return amount > 0 && (before === 0 || (BUILT_IN.has(name) ? amount < before : amount > before));
  });
  return { ...known, ...Object.fromEntries(changes) };
}

/** Notes when a class's settings change, and whose the measures are that were taken before it was first seen. */
export function measureClass(state: MutableState, { name }: NodeClass): void {
  currentRow(state, name);
}

/** Remembers what a real node of a type and class reports, which replaces the estimate. */
export function measure(state: MutableState, node: Omit<Node, "conditions">): void {
  const claim = state.claims.in(instanceIdOf(node.providerId))[0];
  const className = node.labels[LABEL.nodeClass] ?? claim?.nodeClassRef.name;
  const instanceType = node.labels[LABEL.instanceType];
  if (className === undefined || instanceType === undefined || !node.allocatable.memory) return;
  // A drifted node may have been launched under settings from before this log began.
  if (claim && isTrue(claim.conditions, "Drifted")) return;

  const row = currentRow(state, className);
  if (row.sinceMs !== undefined && (claim?.createdAtMs ?? node.createdAtMs ?? 0) <= row.sinceMs) return;
  const before = own(row.types, instanceType);
  const size = {
    capacity: merge(before?.capacity ?? {}, node.capacity),
    allocatable: merge(before?.allocatable ?? {}, node.allocatable),
  };
  if (!sameValue(size, before))
    state.measured.set(className, { ...row, types: { ...row.types, [instanceType]: size } });
}
