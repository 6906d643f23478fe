import type { Ec2Client } from "../clients/ec2.ts";
import type { CommandOf } from "../schemas/commands/index.ts";
import type { Result } from "../schemas/decisions.ts";
import { instanceIdOf, isOwnedBy } from "../schemas/objects/instance.ts";
import { describeInterruption, describePrognosis } from "../schemas/reasons/repair-wording.ts";
import { OUT_OF_SERVICE_TAINT } from "../schemas/well-known.ts";
import { DONE, refused, type ActuatorClients } from "./clients.ts";
import { modify, unlessGone } from "./objects.ts";
import { publishEvent, reportClaim } from "./reporting.ts";

export async function forceTermination(
  { instanceId }: CommandOf<"ForceTermination">,
  { ec2, cluster }: ActuatorClients,
): Promise<Result> {
  const [instance] = await ec2.instancesById([instanceId]);
  if (!instance || instance.state === "terminated") return DONE;
  if (!isOwnedBy(cluster.name, instance.tags))
    return refused("NotOwned", `${instanceId} is not tagged for cluster ${cluster.name}`);
  return { result: "done", ...(await ec2.terminate(instanceId, { force: true })) };
}

/** A volume that is forced off a machine which still writes to it is corrupted. */
async function refusalIfOn(ec2: Ec2Client, instanceId: string): Promise<Result | undefined> {
  const [instance] = await ec2.instancesById([instanceId]);
  const isOn = instance && instance.state !== "terminated";
  return isOn ? refused("InstanceNotOff", `EC2 says that ${instanceId} is ${instance.state}`) : undefined;
}

export async function markOutOfService(
  { instanceId, node }: CommandOf<"MarkOutOfService">,
  { kube, ec2 }: ActuatorClients,
): Promise<Result> {
  return (
    (await refusalIfOn(ec2, instanceId)) ??
    modify(kube, { kind: "Node", ...node }, ({ spec }) => {
      if (instanceIdOf(spec.providerID) !== instanceId) return undefined;
      const others = spec.taints.filter(({ key }) => key !== OUT_OF_SERVICE_TAINT.key);
      return { spec: { taints: [...others, OUT_OF_SERVICE_TAINT] } };
    })
  );
}

export async function forceOutPod(
  { instanceId, pod }: CommandOf<"ForceOutPod">,
  { kube, ec2 }: ActuatorClients,
): Promise<Result> {
  const ref = { kind: "Pod", ...pod } as const;
  return (
    (await refusalIfOn(ec2, instanceId)) ??
    unlessGone(kube, ref, () => kube.delete(ref, { uid: pod.uid, gracePeriodSeconds: 0 }))
  );
}

export async function showHealth(
  { node, claim, prognosis }: CommandOf<"ShowHealth">,
  clients: ActuatorClients,
): Promise<Result> {
  const message = prognosis ? describePrognosis(prognosis, 0) : "It is healthy again.";
  const reason = prognosis ? `Repair${prognosis.repair}` : "Recovered";
  const notice = { reason, message, isWarning: prognosis !== undefined, gist: message };
  await publishEvent({ kind: "Node", name: node.name }, node.uid, notice, clients);
  await publishEvent({ kind: "NodeClaim", name: claim.name }, claim.uid, notice, clients);
  const condition = { type: "NodeHealthy", status: prognosis ? "False" : "True", reason, message } as const;
  return reportClaim({ type: "ReportClaim", claim, conditions: [condition], clear: [] }, clients);
}

export async function showRebalanceAdvice(
  { node }: CommandOf<"ShowRebalanceAdvice">,
  clients: ActuatorClients,
): Promise<Result> {
  const reason = "SpotRebalanceRecommendation";
  const message = describeInterruption({ cause: "Rebalance" }, 0);
  await publishEvent(
    { kind: "Node", name: node.name },
    node.uid,
    { reason, message, isWarning: false, gist: reason },
    clients,
  );
  return DONE;
}
