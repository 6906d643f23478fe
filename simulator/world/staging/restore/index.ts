/** The way back from a folded state to objects that a world can load. */
import { atRealSize } from "../../../../projections/daemon-sizes.ts";
import { lacksClasses, type State } from "../../../../projections/state.ts";
import { isMapping } from "../../../../schemas/kube/fields.ts";
import type { PlacementGroup } from "../../../../schemas/objects/hardware.ts";
import type { Subnet } from "../../../../schemas/objects/node-class.ts";
import { isEc2Class } from "../../../../schemas/objects/node-pool.ts";
import { isFinished, isWorkload, type Pod } from "../../../../schemas/objects/pod.ts";
import type { Namespace } from "../../../../schemas/objects/workloads.ts";
import { bufferManifests } from "./buffers.ts";
import { deviceManifestsOf } from "./devices.ts";
import { claimManifest, nodeManifest } from "./nodes.ts";
import { overlayManifest } from "./overlays.ts";
import { manifestOf, type Manifest } from "./parts.ts";
import { daemonSetManifest, deploymentManifest, pdbManifest, podManifest } from "./pods.ts";
import { classManifest, poolManifest } from "./pools.ts";
import { reservationsOf } from "./reservations.ts";
import {
  attachmentManifest,
  csiNodeManifest,
  storageClassManifest,
  volumeClaimManifest,
  volumeManifest,
} from "./storage.ts";

export type { Manifest };

export const namespaceManifest = (namespace: Namespace): Manifest =>
  manifestOf("Namespace", namespace, { labels: namespace.labels });

/**
 * One in each zone, which is all that a simulated region tells apart. Their order changes with their free addresses, and
 * another choice would drift nodes, so those that were `chosen` before stay so.
 */
export function subnetsOf(state: State, className: string, chosen: readonly Subnet[] = []): Subnet[] {
  const all = state.resolutions.get(className)?.subnets ?? state.classes.get(className)?.status.subnets ?? [];
  const subnets = [...chosen.filter(({ id }) => all.some((each) => each.id === id)), ...all];
  return subnets.filter(({ zone }, at) => subnets.findIndex((other) => other.zone === zone) === at);
}

/** A real class's status does not describe its placement group. This one does, for the world to make it. */
const withGroup = (nodeClass: Manifest, placementGroup: PlacementGroup | undefined): Manifest =>
  placementGroup
    ? { ...nodeClass, status: { ...(isMapping(nodeClass.status) && nodeClass.status), placementGroup } }
    : nodeClass;

/** A DaemonSet makes its missing pods again by itself. */
const isRestored = (pod: Pod): boolean => !isFinished(pod) && (isWorkload(pod) || pod.status.nodeName !== undefined);

/** A log keeps no ReplicaSet or Job, so the world stands in for the owners of these pods. */
export function manifestsOf(state: State): Manifest[] {
  const classRefs = lacksClasses(state) ? state.pools.values().map(({ template }) => template.nodeClassRef) : [];
  const classNames = new Set([...state.classes.values(), ...classRefs.filter(isEc2Class)].map(({ name }) => name));
  const volumes = state.volumeClaims.values().flatMap((claim) => {
    const volume = state.volumes.get(claim.volumeName ?? "");
    return [volumeClaimManifest(claim), ...(volume ? [volumeManifest(volume, claim)] : [])];
  });
  return [
    ...state.namespaces.values().map(namespaceManifest),
    ...Array.from(classNames, (name) =>
      withGroup(
        classManifest(name, state.classes.get(name), subnetsOf(state, name), 0, reservationsOf(state, name)),
        state.resolutions.get(name)?.placementGroup,
      ),
    ),
    ...state.pools.values().map(poolManifest),
    ...state.overlays.values().map(overlayManifest),
    ...state.claims.values().map((claim) => claimManifest(state, claim)),
    ...state.nodes.values().map((node) => nodeManifest(state, node)),
    ...state.csiNodes.values().map(csiNodeManifest),
    ...state.storageClasses.values().map(storageClassManifest),
    ...volumes,
    ...state.attachments.values().map(attachmentManifest),
    // Recorded pods have their defaults already, so DaemonSets at their real size stand in for the LimitRanges.
    ...state.daemonSets.values().map((set) => daemonSetManifest(atRealSize(state, set))),
    ...state.deployments.values().map(deploymentManifest),
    ...state.buffers.values().flatMap((buffer) => bufferManifests(state, buffer)),
    ...deviceManifestsOf(state),
    ...state.pdbs.values().map(pdbManifest),
    ...state.pods
      .values()
      .filter(isRestored)
      .map((pod) => podManifest(pod, state)),
  ];
}
