import type { Family } from "../schemas/objects/node-class.ts";
import { CallError } from "./call-error.ts";
import type { ClusterIdentity, DiscoveryClient, EksCluster } from "./discovery.ts";

/** What a node needs to know of the cluster that it joins. */
export type JoinSettings = Omit<EksCluster, "version"> & { name: string };

export const joinSettingsOf = (identity: ClusterIdentity, eks: EksCluster): JoinSettings => ({
  name: identity.name,
  endpoint: identity.endpoint ?? eks.endpoint,
  certificateAuthority: identity.certificateAuthority ?? eks.certificateAuthority,
  serviceCidr: eks.serviceCidr,
  ipFamily: eks.ipFamily,
});

/** Undefined only for the family Custom, whose user data joins by itself, in a cluster that EKS does not show. */
export async function describeCluster(discovery: DiscoveryClient, name: string, family: Family) {
  try {
    return await discovery.cluster(name);
  } catch (error) {
    const isHidden = error instanceof CallError && /^(ResourceNotFound|AccessDenied)/.test(error.code);
    if (family === "Custom" && isHidden) return undefined;
    throw error;
  }
}
