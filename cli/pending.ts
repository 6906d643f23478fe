import { groupBy } from "../analysis/groups.ts";
import { counted } from "../schemas/values/text.ts";
import type { PendingPod } from "../simulator/pending.ts";
import { table, type Line } from "./terminal.ts";

/** A line for each workload and reason. Where its pods' messages differ, the first stands for all. */
export function pendingLines(pods: readonly PendingPod[], indent = "  "): Line[] {
  const groups = groupBy(pods, ({ workload, reason }) => `${workload} ${reason}`);
  const rows = Array.from(groups.values(), (group) => {
    const [{ name, workload, reason, message }] = group;
    const isShared = group.every((each) => each.message === message);
    return [workload, counted(group.length, "pod"), reason, isShared ? message : `Such as ${name}: ${message}`];
  });
  return table(rows, indent);
}
