import type { Foldable } from "../projections/fold.ts";
import { StateBuilder } from "../projections/state-builder.ts";
import type { State } from "../projections/state.ts";
import { InputError } from "../schemas/errors.ts";
import { keyOf } from "../schemas/objects/common.ts";
import { instanceIdOf } from "../schemas/objects/instance.ts";
import type { NodeClaim } from "../schemas/objects/node-claim.ts";
import type { Node } from "../schemas/objects/node.ts";
import type { Pod } from "../schemas/objects/pod.ts";
import { listed } from "../schemas/values/text.ts";
import { workloadPath, type WorkloadName } from "../schemas/workload-name.ts";
import { plannedIn } from "./plan.ts";
import { Sieve } from "./sift.ts";
import type { Moment } from "./source.ts";
import { workloadsOf } from "./workloads.ts";

/** The names of one machine. */
export interface Identity {
  node?: string;
  claim?: string;
  instanceId?: string;
}

export const namesOf = ({ node, claim, instanceId }: Identity): string[] =>
  [node, claim, instanceId].filter((name) => name !== undefined);

/** Every name that some records or states have held, and which of them are one machine's. */
export class Directory {
  /** Oldest first: EC2 hands out addresses again, and with them Nodes' names. */
  readonly machines = new Map<string, Identity[]>();
  readonly pods = new Set<string>();
  readonly pools = new Set<string>();
  /** By path. */
  readonly workloads = new Map<string, WorkloadName>();
  /** Only until a suffix's first keyframe, or the rows that a lifeboat was given, have been read. */
  #start: StateBuilder | undefined = new StateBuilder({ isSifted: true });

  /** EC2 lists an instance for a while after its Node has gone, and only the past then has that Node's name. */
  addState(state: State, { withTerminated = true } = {}): void {
    for (const claim of state.claims.values()) this.#addClaim(claim);
    for (const node of state.nodes.values()) this.#addNode(node);
    for (const { id, nodeClaim, state: phase } of state.instances.values())
      if (withTerminated || phase !== "terminated") this.#link({ instanceId: id, claim: nodeClaim });
    for (const { claim } of state.launches.values()) this.#link({ claim });
    for (const pod of state.pods.values()) this.#addPod(pod);
    for (const deployment of state.deployments.values()) this.#addWorkload({ kind: "Deployment", ...deployment });
    for (const { name } of state.pools.values()) this.pools.add(name);
    for (const rejected of state.rejected.values()) this.#addRejected(rejected);
  }

  add(record: Foldable): void {
    this.#start?.add(record);
    if (this.#start?.state && record.type !== "StateCarried") {
      this.addState(this.#start.state);
      for (const claim of this.#start.state.claims.values()) this.#addClaim(claim, claim.nodeName);
      this.#start = undefined;
    }
    const { type, data } = record;
    if (type === "NodeAdded" || type === "NodeChanged") this.#addNode(data);
    else if (type === "NodeClaimObserved") this.#addClaim(data, data.nodeName);
    else if (type === "InstanceObserved") this.#link({ instanceId: data.id, claim: data.nodeClaim });
    else if (type === "PodAdded") this.#addPod(data);
    else if (type === "DeploymentObserved") this.#addWorkload({ kind: "Deployment", ...data });
    else if (type === "NodePoolObserved") this.pools.add(data.name);
    else if (type === "ObjectRejected") this.#addRejected(data);
    else if (type === "Decision" && !data.advice)
      for (const { claim } of plannedIn(data.commands)) this.#link({ claim });
  }

  /** The name of the machine that this stands for. The dashboard prints a Node's without its domain. */
  fullNameOf(text: string): string | undefined {
    if (this.machines.has(text)) return text;
    const names = [...this.machines.keys()].filter((name) => name.startsWith(`${text}.`));
    if (names.length > 1)
      throw new InputError(`Several nodes are named ${text}: say which of ${listed(names.slice(0, 10), names.length)}`);
    return names[0];
  }

  /** Whether a record to come may need a keyframe to make sense. */
  get needsKeyframe(): boolean {
    return this.#start !== undefined;
  }

  #addPod(pod: Pod): void {
    this.pods.add(keyOf(pod));
    for (const workload of workloadsOf(pod)) this.#addWorkload(workload);
  }

  #addWorkload({ kind, namespace, name }: WorkloadName): void {
    const workload = { kind, namespace, name };
    this.workloads.set(workloadPath(workload), workload);
  }

  #addRejected({ kind, key }: { kind: string; key: string }): void {
    if (kind === "Pod") this.pods.add(key);
    if (kind === "NodePool") this.pools.add(key);
  }

  #addNode({ name, providerId }: Pick<Node, "name" | "providerId">): void {
    this.#link({ node: name, instanceId: instanceIdOf(providerId) });
  }

  #addClaim({ name, providerId }: NodeClaim, node?: string): void {
    this.#link({ node, claim: name, instanceId: instanceIdOf(providerId) });
  }

  #link(part: Identity): void {
    const isSame = ({ instanceId }: Identity) =>
      instanceId === undefined || (part.instanceId ?? instanceId) === instanceId;
    const known = namesOf(part)
      .toReversed()
      .flatMap((name) => this.machines.get(name)?.at(-1) ?? []);
    const identity = known.find(isSame) ?? {};
    identity.node ??= part.node;
    identity.claim ??= part.claim;
    identity.instanceId ??= part.instanceId;
    for (const name of namesOf(identity)) {
      const all = this.machines.get(name) ?? [];
      if (!all.includes(identity)) this.machines.set(name, [...all, identity]);
    }
  }
}

/** Every name that the records link to this text, and when they first hold it. */
export async function lookBack(siftBy: Moment["sift"], text: string) {
  const directory = new Directory();
  const sieve = new Sieve([text]);
  sieve.tables = [];
  let firstAtMs = Infinity;
  for await (const records of siftBy(sieve)) {
    for (const record of records) {
      directory.add(record);
      if (!directory.needsKeyframe) sieve.tables = undefined;
      if (firstAtMs === Infinity && JSON.stringify(record.data).includes(text)) firstAtMs = record.atMs;
    }
  }
  return { directory, firstAtMs };
}
