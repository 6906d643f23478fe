import { CallError, hasCode } from "../clients/call-error.ts";
import type { Clock } from "../clients/clock.ts";
import type { KubeClient, Page } from "../clients/kube.ts";
import { messageOf } from "../schemas/errors.ts";
import { KARPENTER_EVENTS } from "../schemas/karpenter-event.ts";
import { KUBE_KINDS } from "../schemas/kube-kinds.ts";
import { isAddOn } from "../schemas/observations.ts";
import { SECOND } from "../schemas/values/time.ts";
import { withTarget } from "./dump/buffer-targets.ts";
import { slim, type DumpedKind } from "./slim.ts";

const ATTEMPTS = 4;

/**
 * The kinds in the order of listing, each with what its absence does. A node that comes during the dump must not look
 * empty, so pods follow nodes.
 */
const WITHOUT = {
  NodePool: "no node has a pool",
  EC2NodeClass: "classes are taken as ready, and their drift goes unseen",
  NodeClaim: "no node counts as Karpenter's",
  Node: "there are no nodes to decide about",
  Pod: "every node looks empty",
  PodDisruptionBudget: "no eviction looks blocked",
  DaemonSet: "new nodes look roomier than they are",
  Namespace: "affinities that select namespaces by label match none",
  VolumeAttachment: "no volume looks attached",
  PersistentVolumeClaim: "pods with volumes seem to fit nowhere",
  PersistentVolume: "pods with volumes seem to fit nowhere",
  StorageClass: "pods whose volumes are yet to be made seem to fit nowhere",
  CSINode: "the nodes' limits on volumes are unknown",
  Deployment: "no pod seems able to start its successor first",
  LimitRange: "a DaemonSet that has no pod yet may look smaller than it is",
  RuntimeClass: "pods that are made from templates may look smaller than they are, and freer to place",
  PriorityClass: "pods that are made from templates may lack their priority",
  NodeOverlay: "any prices and resources that they set are left out",
  CapacityBuffer: "the nodes that hold their room look empty",
  DeviceClass: "pods with resource claims seem to fit nowhere",
  ResourceClaimTemplate: "pods with resource claims seem to fit nowhere",
  ResourceClaim: "devices that are in use may look free",
  ResourceSlice: "no node seems to have devices for resource claims",
  Event: "explain cannot show what Karpenter said",
} satisfies Record<DumpedKind, string>;

export interface SnapshotOptions {
  clock: Clock;
  warn: (message: string) => void;
  onProgress?: (kind: DumpedKind, objects: number) => void;
}

async function pageOf(
  kube: KubeClient,
  kind: DumpedKind,
  continueToken: string | undefined,
  clock: Clock,
): Promise<Page> {
  const fieldSelector = kind === "Event" ? KARPENTER_EVENTS : undefined;
  for (let attempt = 1; ; attempt++) {
    try {
      return await kube.list(kind, { fieldSelector, continueToken });
    } catch (error) {
      // A server that cannot be reached at all is not worth waiting for.
      const mayPass = error instanceof CallError && error.failure !== "refused" && error.code !== "ECONNREFUSED";
      if (!mayPass || attempt === ATTEMPTS) throw error;
      await clock.sleep(attempt * SECOND);
    }
  }
}

/**
 * The cluster as the lines of one JSON List, a page at a time. It only lists. The List's `kind` comes last, so that
 * whoever reads a dump that broke off can tell.
 */
export async function* snapshotLines(kube: KubeClient, { clock, warn, onProgress }: SnapshotOptions) {
  let [hasBegun, objects] = [false, 0];
  for (const kind of Object.keys(WITHOUT) as DumpedKind[]) {
    const { apiVersion, plural } = KUBE_KINDS[kind];
    let continueToken: string | undefined;
    try {
      do {
        const page = await pageOf(kube, kind, continueToken, clock);
        const listed = [];
        for (const raw of page.items) listed.push(kind === "CapacityBuffer" ? await withTarget(kube, raw, warn) : raw);
        const items = listed.map(
          (raw) => `${objects++ > 0 ? "," : " "}${JSON.stringify({ apiVersion, kind, ...slim(kind, raw) })}`,
        );
        yield hasBegun ? items : ['{"apiVersion":"v1","items":[', ...items];
        hasBegun = true;
        onProgress?.(kind, objects);
        continueToken = page.continueToken;
      } while (continueToken);
    } catch (error) {
      // Half of a kind would pass for all of it.
      if (continueToken !== undefined || !hasCode(error, "Forbidden", "NotServed"))
        throw new Error(`Cannot list ${plural}: ${messageOf(error)}`, { cause: error });
      if (error.code === "NotServed" && isAddOn(kind)) continue;
      const cause =
        error.code === "Forbidden" ? "you may not list them" : `the cluster does not serve them in ${apiVersion}`;
      warn(`the dump lacks ${plural}, as ${cause}: ${WITHOUT[kind]}`);
    }
  }
  if (!hasBegun) throw new Error("You may list none of the kinds that a dump holds, in all namespaces");
  yield ['],"kind":"List"}'];
}
