import { InputError } from "../../schemas/errors.ts";
import { bufferOfChunk } from "../../schemas/objects/buffer.ts";
import { keyOf, splitKey } from "../../schemas/objects/common.ts";
import { parseWorkload } from "../../schemas/workload-name.ts";
import { Directory, lookBack } from "../directory.ts";
import { unknownName } from "../near.ts";
import { plannedIn } from "../plan.ts";
import type { Moment } from "../source.ts";
import { few } from "../summaries.ts";
import { explainBuffer } from "./buffer.ts";
import { explainCommand } from "./command.ts";
import { explanation, type Explanation } from "./explanation.ts";
import { judge } from "./judge.ts";
import { accountOf } from "./launch.ts";
import { explainMachine } from "./machine.ts";
import { explainPod } from "./pod.ts";
import { explainPool } from "./pool.ts";
import type { Reach } from "./read-story.ts";
import { proposedPlan } from "./repack.ts";
import { findWorkload, unknownWorkload } from "./workload/find.ts";
import { explainWorkload } from "./workload/index.ts";

export type { Explanation } from "./explanation.ts";

/** A name with a kind before it, as kubectl prints one. */
const PREFIXED = /^(node|nodeclaim|nodepool|pod|capacitybuffer)s?(?:\.karpenter\.sh|\.autoscaling\.x-k8s\.io)?\/(.+)$/i;

export interface ExplainOptions extends Pick<Reach, "recentRecords"> {
  /** That of a workload, pod or CapacityBuffer whose name does not say. */
  namespace?: string;
}

function keyNamed(keys: ReadonlySet<string>, plural: string, name: string, namespace?: string): string | undefined {
  const key = name.includes("/") ? name : keyOf({ namespace, name });
  if (keys.has(key)) return key;
  const matches = [...keys].filter((each) => each.endsWith(`/${key}`));
  if (matches.length > 1) throw new InputError(`Several ${plural} are named ${name}: say which of ${few(matches, 10)}`);
  return matches[0];
}

/** Undefined unless the text has a workload's kind before it. */
function workloadNamed(text: string, namespace: string | undefined) {
  const named = parseWorkload(text);
  if (named?.namespace !== undefined && (namespace ?? named.namespace) !== named.namespace)
    throw new InputError(`${text} is in namespace ${named.namespace}, and not in ${namespace ?? ""}`);
  return named && { ...named, namespace: named.namespace ?? namespace };
}

function lookUp(
  moment: Moment,
  directory: Directory,
  text: string,
  { namespace, ...reach }: Reach & ExplainOptions,
): Promise<Explanation> | undefined {
  const named = workloadNamed(text, namespace);
  const workload = named && findWorkload(directory.workloads.values(), named);
  // `job/x` is also the key of pod x in a namespace called job.
  if (workload && !directory.pods.has(text)) return explainWorkload(moment, workload);
  const [, prefix, name = text] = directory.pods.has(text) ? [] : (PREFIXED.exec(text) ?? []);
  const may = (...kinds: string[]) => prefix === undefined || kinds.includes(prefix.toLowerCase());
  const fullName = (directory.pools.has(name) ? undefined : directory.fullNameOf(name)) ?? name;
  const identity = may("node", "nodeclaim") ? directory.machines.get(fullName)?.at(-1) : undefined;
  if (identity) return explainMachine(moment, identity, reach);
  if (may("nodepool") && directory.pools.has(name)) return explainPool(moment, name);
  const pod = may("pod") ? keyNamed(directory.pods, "pods", name, namespace) : undefined;
  if (pod !== undefined) return explainPod(moment, pod);
  const buffers = new Set(may("capacitybuffer") ? moment.state.buffers.values().map(keyOf) : []);
  const buffer = keyNamed(buffers, "CapacityBuffers", bufferOfChunk(name) ?? name, namespace);
  return buffer === undefined ? undefined : Promise.resolve(explainBuffer(moment, buffer));
}

/** Why a node, NodeClaim, instance, pod, workload, NodePool or command is where it is. What exists comes before what is gone. */
export async function explain(moment: Moment, name: string, options: ExplainOptions = {}): Promise<Explanation> {
  const { namespace } = options;
  const { state } = moment;
  const command = /^\d+\.\d+$/.test(name) ? await explainCommand(moment, name) : undefined;
  if (command) return command;

  const present = new Directory();
  present.addState(state, { withTerminated: false });
  const found = lookUp(moment, present, name, options);
  if (found) return found;
  const { directory: past, firstAtMs } = await lookBack(
    (sieve) => moment.sift(sieve),
    name.slice(name.lastIndexOf("/") + 1) || name,
  );
  const gone = lookUp(moment, past, name, { namespace, firstAtMs });
  if (gone) return gone;

  past.addState(state);
  const named = workloadNamed(name, namespace);
  if (named) throw unknownWorkload([...past.workloads.values()], named);
  // A workload goes without its kind only where nothing else has had its name.
  const workload = findWorkload(past.workloads.values(), { namespace, ...splitKey(name) });
  if (workload) return explainWorkload(moment, workload);

  const judged = judge(moment, undefined);
  const planned = plannedIn(judged.commands).find(({ claim }) => claim === name);
  if (planned) {
    const message = "It does not exist yet: Kerf would launch it now.";
    return explanation(state, {
      kind: "NodeClaim",
      name,
      message,
      basis: "recomputed",
      launches: [accountOf(planned)],
      plan: proposedPlan(judged.commands, ({ launch }) => launch.includes(planned)),
    });
  }

  const { machines, pools, workloads, pods } = past;
  const names = [...machines.keys(), ...pools, ...workloads.keys(), ...pods, ...state.buffers.values().map(keyOf)];
  throw unknownName("node, NodeClaim, instance, pod, workload, NodePool or command", name, names);
}
