import { collectDefaultMetrics, Counter, Registry } from "prom-client";
import { isManaging, type State } from "../projections/state.ts";
import type { LogRecord } from "../schemas/records.ts";
import type { Controller } from "./controller.ts";
import { registerGauges } from "./metrics/gauges.ts";
import { KarpenterCounters } from "./metrics/karpenter-counters.ts";
import { KARPENTER_GAUGES } from "./metrics/karpenter-gauges.ts";
import { PROCESS_GAUGES, STATE_GAUGES } from "./metrics/own-gauges.ts";

/** Only the process that does Karpenter's job speaks under its names, or a dashboard would count everything twice. */
const isActing = (state: State): boolean =>
  isManaging(state) && state.karpenterPods.size === 0 && state.facts.karpenterLeases.length === 0;
const actingState = ({ role, state }: Controller): State | undefined =>
  role === "writer" && state && isActing(state) ? state : undefined;

/** Counters follow the records that this process writes. Gauges are read from the state at each scrape. */
export class Metrics {
  readonly registry = new Registry();
  readonly #records = this.#counter("kerf_log_records_total", "Records written.", ["type"]);
  readonly #commands = this.#counter("kerf_commands_total", "Commands decided, advice aside.", ["type"]);
  readonly #outcomes = this.#counter("kerf_outcomes_total", "Outcomes of actions.", ["type", "result"]);
  readonly #karpenter = new KarpenterCounters(this.registry);
  #controller?: Controller;

  count(record: LogRecord): void {
    this.#records.inc({ type: record.type });
    if (record.type === "Outcome")
      this.#outcomes.inc({ type: record.data.action.split(" ")[0], result: record.data.result });
    if (record.type === "Decision" && !record.data.advice)
      for (const { type } of record.data.commands) this.#commands.inc({ type });
    if (record.type === "WriterStarted") this.#karpenter.forget();
    const state = this.#controller?.state;
    if (state && isActing(state)) this.#karpenter.count(record, state);
  }

  follow(controller: Controller): void {
    this.#controller = controller;
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
    registerGauges(this.registry, PROCESS_GAUGES, () => controller);
    registerGauges(this.registry, STATE_GAUGES, () => controller.state);
    registerGauges(this.registry, KARPENTER_GAUGES, () => actingState(controller));
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.registry] });
  }
}
