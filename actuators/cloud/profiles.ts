import { PROFILE_EXISTS, PROFILE_NOT_FOUND, unlessCode } from "../../clients/launch.ts";
import type { CreateInstanceProfile, DeleteInstanceProfile } from "../../schemas/commands/cloud.ts";
import type { Result } from "../../schemas/decisions.ts";
import { isTaggedFor, roleNameOf } from "../../schemas/objects/class-resolution.ts";
import { LABEL } from "../../schemas/well-known.ts";
import { DONE, refused, type ActuatorClients } from "../clients.ts";
import { readLive } from "../objects.ts";

/** Where Karpenter keeps a class's profiles, so that either controller finds the other's. */
const pathOf = (region: string, cluster: string, uid: string): string => `/karpenter/${region}/${cluster}/${uid}/`;

export async function createInstanceProfile(
  { nodeClass, name, role, tags }: CreateInstanceProfile,
  { kube, launch, discovery, cluster }: ActuatorClients,
): Promise<Result> {
  const live = await readLive(kube, { kind: "EC2NodeClass", ...nodeClass });
  if (!live || live.metadata.deletionTimestamp)
    return refused("ClassChanged", `EC2NodeClass ${nodeClass.name} is deleted`);
  const region = await discovery.region();
  const profile = {
    name,
    path: pathOf(region, cluster.name, nodeClass.uid),
    tags: { ...tags, [LABEL.region]: region },
  };
  if (!(await unlessCode(launch.createInstanceProfile(profile), ...PROFILE_EXISTS))) {
    const existing = await discovery.instanceProfile(name);
    if (!existing || !isTaggedFor(cluster.name, nodeClass.name, existing.tags))
      return refused("NotOwned", `Instance profile ${name} exists, and is not tagged for this cluster and class`);
    if (existing.role === roleNameOf(role)) return DONE;
    if (existing.role) await launch.removeRole(name, existing.role);
  }
  return { ...DONE, ...(await launch.addRole(name, roleNameOf(role))) };
}

export async function deleteInstanceProfile(
  { nodeClass, names }: DeleteInstanceProfile,
  { kube, launch, discovery, cluster }: ActuatorClients,
): Promise<Result> {
  // Once the class is gone, a successor of the same name may have adopted a profile.
  const live = await readLive(kube, { kind: "EC2NodeClass", ...nodeClass });
  if (!live?.metadata.deletionTimestamp)
    return refused("ClassChanged", `EC2NodeClass ${nodeClass.name} is not being deleted`);
  const path = pathOf(await discovery.region(), cluster.name, nodeClass.uid);
  // Older policies for Karpenter allow no listing.
  const earlier = await unlessCode(discovery.instanceProfileNames(path), "AccessDenied");
  let result = DONE;
  for (const name of new Set([...names, ...(earlier ?? [])])) {
    const profile = await discovery.instanceProfile(name);
    if (!profile || !isTaggedFor(cluster.name, nodeClass.name, profile.tags)) continue;
    if (profile.role) await unlessCode(launch.removeRole(name, profile.role), ...PROFILE_NOT_FOUND);
    result = { ...DONE, ...(await unlessCode(launch.deleteInstanceProfile(name), ...PROFILE_NOT_FOUND)) };
  }
  return result;
}
