/** Work that a test sets going, and then cuts a Kerf off from. */
import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { Json } from "./admin.ts";
import type { Cluster } from "./cluster.ts";
import { deployment, nodePool } from "./manifests.ts";
import { eventually } from "./processes.ts";

const POOL = "karpenter.sh/nodepool";

/** A pool that gives up no node, and one pod that needs a node of it. */
export async function demandNode({ admin, cloud }: Cluster, name: string) {
  await admin.create(nodePool(name, { disruption: { consolidateAfter: "Never" } }));
  await admin.create(deployment(name, 1, { cpu: "1", nodeSelector: { [POOL]: name } }));
  const isOurs = ({ metadata }: Json) => [metadata.labels?.app, metadata.labels?.[POOL]].includes(name);
  return {
    isMet: async () =>
      (await admin.list("v1", "Pod")).filter(isOurs).some(({ status }: Json) => status.phase === "Running"),
    claims: async () => (await admin.list("karpenter.sh/v1", "NodeClaim")).filter(isOurs),
    instances: () => [...cloud.instances.values()].filter(({ tags }) => tags[POOL] === name),
  };
}

/** Keeps calls of one action waiting, and from taking effect, until `release`. */
export function holdCalls({ cloud }: Cluster, held: string) {
  const inputs: Json[] = [];
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  cloud.beforeCall = async ({ action, input }) => {
    if (action !== held) return;
    inputs.push(input);
    await released;
  };
  onTestFinished(release);
  return { inputs, release, reached: () => eventually(`Kerf calls ${held}`, () => inputs.length > 0) };
}

/** A config file, as arguments. */
export async function configOf({ dir }: Cluster, config: object): Promise<string[]> {
  const file = join(dir, `config-${randomUUID()}.json`);
  await writeFile(file, JSON.stringify(config));
  return ["--config", file];
}
