import { isDaemon } from "../../schemas/objects/pod.ts";
import type { WatchedKind } from "../../schemas/observations.ts";
import { LABEL } from "../../schemas/well-known.ts";
import type { Dump } from "./read.ts";

interface Effect {
  kind: WatchedKind;
  effect: string;
  /** Whether the rest of the dump makes it matter. */
  matters?: (entities: Dump["entities"]) => boolean;
}

const hasNodes = ({ Node }: Dump["entities"]): boolean => Node.length > 0;

const EFFECTS: Effect[] = [
  { kind: "Node", effect: "there are no nodes to decide about" },
  { kind: "Pod", effect: "every node looks empty", matters: hasNodes },
  { kind: "NodePool", effect: "no node has a pool, so none would be launched or disrupted" },
  {
    kind: "NodeClaim",
    effect: "no node counts as Karpenter's or Kerf's, so none would be disrupted",
    matters: hasNodes,
  },
  {
    kind: "PodDisruptionBudget",
    effect: "if the cluster has any, the nodes that they hold look free to go",
    matters: ({ Node, Pod }) => Node.length > 0 && Pod.length > 0,
  },
  { kind: "DaemonSet", effect: "new nodes look roomier than they are", matters: ({ Pod }) => Pod.some(isDaemon) },
  {
    kind: "Deployment",
    effect: "no pod seems able to start its successor first, so moves look dearer than they are",
    matters: ({ Pod }) => Pod.some(({ uid, labels }) => uid && Object.hasOwn(labels, LABEL.podTemplateHash)),
  },
  {
    kind: "ResourceSlice",
    effect: "no node seems to have devices for resource claims",
    matters: ({ Pod }) => Pod.some(({ shape, status }) => shape.claimsDevices && status.nodeName !== undefined),
  },
  {
    kind: "PersistentVolumeClaim",
    effect: "pods that have volumes seem to fit no other node",
    matters: ({ Pod }) => Pod.some(({ volumeClaims }) => volumeClaims),
  },
  {
    kind: "PersistentVolume",
    effect: "pods that have volumes seem to fit no other node",
    matters: ({ PersistentVolumeClaim }) => PersistentVolumeClaim.some(({ volumeName }) => volumeName),
  },
];

export const missingKindsOf = ({ kinds, entities }: Dump): string[] =>
  EFFECTS.filter(({ kind, matters }) => !kinds.has(kind) && (matters?.(entities) ?? true)).map(
    ({ kind, effect }) => `the dump has no ${kind}s: ${effect}`,
  );
