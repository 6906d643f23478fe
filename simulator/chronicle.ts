import type { LogRecord } from "../schemas/records.ts";
import { toDollars } from "../schemas/values/scalars.ts";
import { formatTime, SECOND } from "../schemas/values/time.ts";
import { LABEL } from "../schemas/well-known.ts";
import { isWorkload } from "./world/api/facts.ts";
import type { World } from "./world/world.ts";

export interface TimelineEvent {
  at: string;
  /** Since the scenario's start. */
  seconds: number;
  kind: "step" | "fault" | "launch" | "ready" | "removal" | "eviction" | "termination";
  message: string;
}

/** The notable events of a run. */
export class Chronicle {
  readonly events: TimelineEvent[] = [];

  constructor(
    private readonly world: World,
    private readonly onEvent?: (event: TimelineEvent) => void,
  ) {
    const { hooks, cluster } = world;
    hooks.on("launch", ({ instance: { nodeName, instanceType, capacityType, zone, priceMicros } }) => {
      const price = toDollars(priceMicros).toFixed(3);
      this.add("launch", `Launched ${nodeName}: ${instanceType}, ${capacityType}, ${zone}, $${price} an hour`);
    });
    cluster.nodes.onChange(({ before, after }) => {
      if (before && !before.metadata.labels[LABEL.initialized] && after?.metadata.labels[LABEL.initialized])
        this.add("ready", `${after.metadata.name} is ready`);
    });
    hooks.on("eviction", ({ pod }) => {
      const { namespace = "", name } = pod.metadata;
      if (isWorkload(pod)) this.add("eviction", `Evicted ${namespace}/${name} from ${pod.spec.nodeName ?? ""}`);
    });
    hooks.on("termination", ({ instance }) =>
      this.add("termination", `Terminated ${instance.nodeName}: ${instance.instanceType}`),
    );
  }

  add(kind: TimelineEvent["kind"], message: string): void {
    const { nowMs, startMs } = this.world.time;
    const event = { at: formatTime(nowMs), seconds: Math.round((nowMs - startMs) / SECOND), kind, message };
    this.events.push(event);
    this.onEvent?.(event);
  }

  note({ type, data }: LogRecord): void {
    for (const command of type === "Decision" ? data.commands : []) {
      if (command.type === "RollBackRemoval") {
        const name = this.world.instance(command.instanceId)?.nodeName ?? command.instanceId;
        this.add("removal", `Keeping ${name} after all: ${command.because.kind}`);
      }
      for (const { node, instanceId, reason } of command.type === "Disrupt" ? command.remove : [])
        this.add("removal", `Removing ${node ?? instanceId}: ${reason.kind}`);
    }
  }
}
