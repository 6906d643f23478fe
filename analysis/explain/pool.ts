import { machinesOf, type Machine } from "../../projections/machines.ts";
import { avoidedZonesOf } from "../../projections/zones.ts";
import type { PoolAccount } from "../../schemas/accounts.ts";
import type { NodePool } from "../../schemas/objects/node-pool.ts";
import { isFinished, isWorkload } from "../../schemas/objects/pod.ts";
import { describeAvoided } from "../../schemas/reasons/zone-wording.ts";
import { counted } from "../../schemas/values/text.ts";
import { formatDurationOrNever } from "../../schemas/values/time.ts";
import type { Judged } from "../decide.ts";
import { formatRate } from "../money.ts";
import { plannedIn } from "../plan.ts";
import { Sieve } from "../sift.ts";
import type { Moment } from "../source.ts";
import { summarizeEvent } from "../summaries.ts";
import { accountedNode, billedFor, perHourOf, totalOf } from "./costs.ts";
import { editableFor } from "./editable.ts";
import { poolChanges } from "./edits.ts";
import { explanation, judgementOf, type Explanation } from "./explanation.ts";
import { influencesOnPool } from "./influences.ts";
import { judge } from "./judge.ts";
import { KarpenterTrail } from "./karpenter.ts";
import { accountOf } from "./launch.ts";
import { PoolLaunches } from "./pool-launches.ts";
import { remediesFor } from "./remedies.ts";
import { Trail } from "./trail.ts";

async function storyOf(moment: Moment, name: string, machines: readonly Machine[]) {
  const sieve = new Sieve(['"kind":"NodePool"'], ["NodePoolObserved"]);
  const trail = new Trail(sieve);
  const launches = new PoolLaunches(name, sieve, moment.state);
  const karpenter = new KarpenterTrail();
  const isMine = (each: { kind: string; name: string }) => each.kind === "NodePool" && each.name === name;
  let before: NodePool | undefined;
  for await (const records of moment.sift(sieve)) {
    for (const record of records) {
      const { type, data } = record;
      const note = (detail = "") => trail.note(record, "edit", `${type} ${summarizeEvent(record)}${detail}`);
      if (type === "KarpenterEventObserved" && isMine(data.subject)) karpenter.add(record, false);
      if ((type === "ObjectRemoved" || type === "ObjectRejected") && isMine({ kind: data.kind, name: data.key })) {
        note();
        before = undefined;
      }
      if (type === "NodePoolObserved" && data.name === name) {
        const changes = before && poolChanges(before, data);
        if (changes?.length !== 0) note(changes ? `: ${changes.join("; ")}` : "");
        before = data;
      }
      launches.add(record);
      trail.follow(record, { command: () => false, subject: isMine });
    }
  }
  return {
    history: moment.isRecorded ? trail.steps : [],
    karpenter: karpenter.accountOf(moment),
    made: launches.listIn(moment.state, machines),
  };
}

function nodesOf({ state }: Moment, judged: Judged, machines: readonly Machine[]) {
  const costs = machines.map((machine) => billedFor(state, machine));
  const nodes = machines.map((machine, at) =>
    accountedNode(machine, judged.verdictOn(machine.subject), {
      pods: machine.pods.filter((pod) => isWorkload(pod) && !isFinished(pod)).length,
      costPerHour: perHourOf(costs[at]),
    }),
  );
  return { ...totalOf(costs), unpricedNodeCount: costs.filter((cost) => cost === undefined).length, nodes };
}

function costNotes({ nodes, costPerHour, unpricedNodeCount }: PoolAccount): string[] {
  if (nodes.length === unpricedNodeCount) return [];
  const unpriced = unpricedNodeCount > 0 ? `, without ${counted(unpricedNodeCount, "node")} of no known price` : "";
  return [`It costs ${formatRate(costPerHour)}${unpriced}.`];
}

export async function explainPool(moment: Moment, name: string): Promise<Explanation> {
  const { state } = moment;
  const subject = { kind: "NodePool", name } as const;
  const judged = judge(moment, undefined);
  const machines = machinesOf(state).filter(({ poolName }) => poolName === name);
  const groups = new Map<string, string[]>();
  for (const machine of machines) {
    const verdict = judged.verdictOn(machine.subject);
    const key = verdict ? `${verdict.verdict} (${verdict.reason.kind})` : "still open";
    groups.set(key, [...(groups.get(key) ?? []), machine.subject.name]);
  }
  const avoided = avoidedZonesOf(state);
  const pool = state.pools.get(name);
  const { made, ...story } = await storyOf(moment, name, machines);
  const account = { ...nodesOf(moment, judged, machines), launchCount: made.length, launches: made };
  const boughtAhead = made.filter((launch) => launch.boughtAhead).length;
  const common = {
    ...subject,
    pool: account,
    influences: pool ? influencesOnPool(state, judged, pool, machines, boughtAhead) : [],
    notes: [
      ...costNotes(account),
      ...(avoided.length > 0 ? [`For now, ${describeAvoided(avoided)}.`] : []),
      ...Array.from(groups, ([key, names]) => `The verdict is ${key} on ${counted(names.length, "node")}.`),
    ],
    launches: plannedIn(judged.commands)
      .filter((planned) => planned.pool === name)
      .map(accountOf),
    ...story,
  };
  const verdict = judged.verdictOn(subject);
  if (verdict)
    return explanation(state, {
      ...common,
      ...judgementOf(state, subject, verdict),
      remedies: remediesFor(verdict, editableFor(state)),
    });
  if (!pool) return explanation(state, { ...common, gone: true, message: "It has been deleted." });
  const after = formatDurationOrNever(pool.consolidateAfter);
  const policy =
    pool.replicas === undefined
      ? `Its consolidationPolicy is ${pool.consolidationPolicy}, and consolidateAfter is ${after}.`
      : `It is static: it keeps ${counted(pool.replicas, "node")}, and is never consolidated.`;
  const message = `It has ${counted(machines.length, "node")}. ${policy}`;
  return explanation(state, { ...common, message });
}
