import { keep, wait } from "../../schemas/verdicts.ts";
import type { HoldOf } from "../core/view.ts";
import type { Pass } from "../pass.ts";
import { clearMarks } from "./marks.ts";
import { canRollBack, holdRemoval } from "./removal/index.ts";
import { abandonRepacks } from "./repacks.ts";

export function standDown(pass: Pass, karpenter: HoldOf<"KarpenterRunning">): void {
  for (const machine of pass.machines) {
    const { removal, subject } = machine;
    if (removal && !canRollBack(pass, machine, removal)) holdRemoval(pass, machine, removal, karpenter);
    else if (removal)
      pass.commands.push({ type: "RollBackRemoval", instanceId: removal.instanceId, because: karpenter });
    pass.judge(subject, keep(karpenter));
  }
  for (const { pod } of pass.state.waiting.values()) pass.judge({ kind: "Pod", name: pod }, keep(karpenter));
  abandonRepacks(pass, karpenter);
  clearMarks(pass);
}

export function holdAll(pass: Pass, stale: HoldOf<"StaleView">): void {
  for (const machine of pass.machines) {
    if (machine.removal) holdRemoval(pass, machine, machine.removal, stale);
    else pass.judge(machine.subject, wait(stale));
  }
  for (const { pod } of pass.state.waiting.values()) pass.judge({ kind: "Pod", name: pod }, wait(stale));
}
