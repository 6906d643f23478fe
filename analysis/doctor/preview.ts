import { isLiveKarpenter } from "../../projections/pods.ts";
import type { Catalog } from "../../schemas/objects/catalog.ts";
import { WATCHED_KINDS } from "../../schemas/observations.ts";
import type { LogRecord } from "../../schemas/records.ts";
import { describeReason } from "../../schemas/reasons/wording.ts";
import type { Settings } from "../../schemas/settings.ts";
import { HOUR, SECOND } from "../../schemas/values/time.ts";
import { settlingScenario, stage } from "../../simulator/simulate.ts";
import type { Snapshot } from "./snapshot.ts";

export interface Disruption {
  /** Its Node, else its NodeClaim, else its instance. */
  name: string;
  nodePool?: string;
  reason: string;
  message: string;
  /** Since Kerf took over. */
  afterSeconds: number;
}

export interface PreviewOptions {
  nowMs: number;
  catalog?: Catalog;
  settings: Settings;
  /** Asked often. Where it says so, the preview ends short of the hour. */
  isOutOfTime: () => boolean;
}

/** What a manager would do in its first hour if the workload stood still: the real controller, in the simulator. */
export async function previewCutover(snapshot: Snapshot, { nowMs, catalog, settings, isOutOfTime }: PreviewOptions) {
  // By then Karpenter is gone, or the manager would stand down.
  const gone = new Set(snapshot.of("Pod").flatMap(({ entity, raw }) => (isLiveKarpenter(entity) ? raw : [])));
  const objects = WATCHED_KINDS.flatMap((kind) => snapshot.of(kind).map(({ raw }) => raw));
  const scenario = settlingScenario(
    objects.filter((raw) => !gone.has(raw)),
    nowMs,
  );

  const disruptions = new Map<string, Disruption>();
  function onRecord({ type, data, atMs }: LogRecord): void {
    for (const command of type === "Decision" ? data.commands : []) {
      if (command.type === "RollBackRemoval") disruptions.delete(command.instanceId);
      if (command.type !== "Disrupt") continue;
      for (const { instanceId, node, claim, pool, reason } of command.remove) {
        disruptions.set(instanceId, {
          name: node ?? claim ?? instanceId,
          nodePool: pool,
          reason: reason.kind,
          message: describeReason(reason, nowMs),
          afterSeconds: Math.round((atMs - nowMs) / SECOND),
        });
      }
    }
  }

  const { world, meter, checker } = await stage({ scenario, seed: 1, catalog, settings, onRecord });
  const before = meter.figures(false);
  await world.time.run({ untilMs: nowMs + HOUR, stopWhen: () => checker.breach !== undefined || isOutOfTime() });
  if (checker.breach) throw new Error(`The simulation broke an invariant: ${checker.breach.message}`);
  const { costPerHour, nodes, evictions, launches, unboundPods } = meter.figures(false);
  return {
    seconds: Math.round((world.time.nowMs - nowMs) / SECOND),
    complete: world.time.nowMs >= nowMs + HOUR,
    pricesEstimated: catalog?.estimated ?? true,
    costPerHour: { before: before.costPerHour, after: costPerHour },
    nodes: { before: before.nodes, after: nodes },
    unboundPods: { before: before.unboundPods, after: unboundPods },
    evictions,
    launches,
    disruptions: [...disruptions.values()],
  };
}

export type Preview = Awaited<ReturnType<typeof previewCutover>>;
