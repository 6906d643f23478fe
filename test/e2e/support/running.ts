/** Ways to watch a Kerf that runs, and to set the scene for one. */
import { onTestFailed, onTestFinished } from "vitest";
import { openLog } from "../../../log/open.ts";
import type { Json } from "./admin.ts";
import { CLUSTER } from "./catalog.ts";
import type { CloudInstance } from "./cloud.ts";
import type { Cluster } from "./cluster.ts";
import { startKerf } from "./kerf.ts";
import { lease, nodePool, nodeRef } from "./manifests.ts";
import { eventually } from "./processes.ts";

export const KERF_LEASE = lease("kube-system", "kerf", "");
export const DISRUPTED = "karpenter.sh/disrupted";

/** Removes its empty nodes after that long, and launches none. */
export const shrinkingPool = (name: string, consolidateAfter: string) =>
  nodePool(name, {
    annotations: { "kerf.dev/pause": "provisioning" },
    disruption: { consolidationPolicy: "WhenEmpty", consolidateAfter, budgets: [{ nodes: "100%" }] },
  });

/** A Kerf that ends with the test, and whose output is shown if that fails. */
export async function runKerf(cluster: Cluster, mode: string, log: string, env: NodeJS.ProcessEnv = {}) {
  const kerf = await startKerf(cluster, ["--mode", mode, "--log", log], env);
  onTestFailed(() => console.error(kerf.output().slice(-6000)));
  onTestFinished(async () => {
    kerf.child.kill("SIGCONT");
    await kerf.stop();
  });
  const readiness = async (): Promise<Json> => {
    const response = await fetch(`${kerf.url}/readyz`);
    return { status: response.status, ...((await response.json()) as object) };
  };
  const readyAs = (role: string) =>
    eventually(`Kerf is ready as ${role}`, async () => {
      const now = await readiness();
      if (now.status !== 200 || now.role !== role) throw new Error(JSON.stringify(now));
    });
  return { ...kerf, readiness, readyAs };
}

export async function recordsOf(location: string, observer = false): Promise<Json[]> {
  const log = await openLog(location, { cluster: CLUSTER, observer, warn() {} });
  const records = [];
  try {
    for await (const batch of log.read()) records.push(...batch);
  } finally {
    await log.close();
  }
  return records;
}

/** Each with the sequence number and time of its decision. */
export const commandsIn = (records: Json[], type: string): Json[] =>
  records
    .flatMap(({ type, seq, atMs, data }) =>
      type === "Decision" ? data.commands.map((command: Json) => ({ ...command, seq, atMs })) : [],
    )
    .filter((command) => command.type === type);

export async function taintsOf({ admin }: Cluster, name: string): Promise<string[]> {
  const { taints = [] } = (await admin.get(nodeRef(name))).spec;
  return taints.map(({ key }: Json) => key);
}

export const isTerminated = ({ cloud }: Cluster, instanceId: string) =>
  cloud.callsTo("TerminateInstances").some(({ input }) => JSON.stringify(input).includes(instanceId));

/** Holds look-ups of an instance whose Node is tainted, the first of which comes just before its termination. */
export function holdLookUps(cluster: Cluster, { id, nodeName }: CloudInstance) {
  let release = () => {};
  let isHeld = false;
  const released = new Promise<void>((resolve) => (release = resolve));
  cluster.cloud.beforeCall = async ({ action, input }) => {
    if (action !== "DescribeInstances" || !JSON.stringify(input).includes(id)) return;
    isHeld ||= (await taintsOf(cluster, nodeName)).includes(DISRUPTED);
    if (isHeld) await released;
  };
  onTestFinished(release);
  return { release, reached: () => eventually("Kerf looks the instance up", () => isHeld) };
}
