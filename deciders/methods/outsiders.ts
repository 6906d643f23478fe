import { isEc2Class } from "../../schemas/objects/node-pool.ts";
import { keep } from "../../schemas/verdicts.ts";
import { foreignness, invalid, listedByMs } from "../core/ownership.ts";
import type { Pass } from "../pass.ts";

/** Names what Kerf cannot read, and what is not its to manage. */
export function judgeOutsiders(pass: Pass): void {
  for (const rejected of pass.state.rejected.values()) {
    const { kind, key: name } = rejected;
    if (kind === "NodePool" || kind === "Pod") pass.judge({ kind, name }, keep(invalid(rejected)));
  }
  for (const { name, replicas, template } of pass.state.pools.values()) {
    const { kind, group } = template.nodeClassRef;
    const subject = { kind: "NodePool", name } as const;
    if (!isEc2Class(template.nodeClassRef))
      pass.judge(subject, keep({ kind: "NotManaged", cause: "ForeignClass", name: `${kind}.${group}` }));
    else if (replicas !== undefined) pass.judge(subject, keep({ kind: "NotManaged", cause: "StaticPool", name }));
  }
  for (const machine of pass.machines) {
    if (machine.node && !machine.instance) pass.reached(listedByMs(machine));
    const foreign = foreignness(machine);
    if (foreign) pass.judge(machine.subject, keep(foreign));
  }
}
