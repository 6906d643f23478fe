import { collectDefaultMetrics, Counter, Gauge, Registry } from "prom-client";
import { priceOf } from "../projections/cost.ts";
import { machinesOf } from "../projections/machines.ts";
import type { State } from "../projections/state.ts";
import type { LogRecord } from "../schemas/records.ts";
import { toDollars } from "../schemas/values/scalars.ts";
import { isAlert } from "../schemas/verdicts.ts";
import { VERSION } from "../schemas/version.ts";
import type { Controller } from "./controller.ts";
import { readinessOf } from "./readiness.ts";

/** Counters follow the records that this process writes. Gauges are read from the state at each scrape. */
export class Metrics {
  readonly registry = new Registry();
  readonly #records = this.#counter("kerf_log_records_total", "Records written.", ["type"]);
  readonly #commands = this.#counter("kerf_commands_total", "Commands decided, advice aside.", ["type"]);
  readonly #outcomes = this.#counter("kerf_outcomes_total", "Outcomes of actions.", ["type", "result"]);

  count(record: LogRecord): void {
    this.#records.inc({ type: record.type });
    if (record.type === "Outcome")
      this.#outcomes.inc({ type: record.data.action.split(" ")[0], result: record.data.result });
    if (record.type === "Decision" && !record.data.advice)
      for (const { type } of record.data.commands) this.#commands.inc({ type });
  }

  follow(controller: Controller): void {
    const gauge = (name: string, help: string, labelNames: string[], fill: (gauge: Gauge, state: State) => void) =>
      this.#gauge(name, help, labelNames, (self) => controller.state && fill(self, controller.state));

    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
    this.#gauge("kerf_build_info", "Always 1.", ["version"], (self) => self.set({ version: VERSION }, 1));
    this.#gauge("kerf_writer", "1 while this process writes the log.", [], (self) =>
      self.set(Number(controller.role === "writer")),
    );
    this.#gauge("kerf_ready", "1 while /readyz passes.", [], (self) => self.set(Number(readinessOf(controller).ready)));
    gauge("kerf_log_sequence", "The last record folded.", [], (self, { seq }) => self.set(seq));
    gauge(
      "kerf_log_behind_seconds",
      "How long observations waited to be written, at the last tick.",
      [],
      (self, { facts }) => self.set(facts.behindMs / 1000),
    );
    gauge("kerf_source_lost", "1 for each source that is not being heard from.", ["source"], (self, { lost }) => {
      for (const { source } of lost.values()) self.set({ source }, 1);
    });
    gauge(
      "kerf_verdicts",
      "Objects by their recorded verdict.",
      ["kind", "verdict", "reason"],
      (self, { verdicts }) => {
        for (const { subject, verdict } of verdicts.values())
          self.inc({ kind: subject.kind, verdict: verdict.verdict, reason: verdict.reason.kind });
      },
    );
    gauge("kerf_alerts", "Verdicts that somebody should look at.", ["kind", "reason"], (self, { verdicts }) => {
      for (const { subject, verdict } of verdicts.values())
        if (isAlert(verdict)) self.inc({ kind: subject.kind, reason: verdict.reason.kind });
    });
    gauge("kerf_removals", "Removals under way.", ["step"], (self, { removals }) => {
      for (const { step } of removals.values()) self.inc({ step });
    });
    gauge("kerf_cost_dollars_per_hour", "The price of the nodes whose price is known.", ["nodepool"], (self, state) => {
      for (const machine of machinesOf(state))
        self.inc({ nodepool: machine.poolName ?? "" }, toDollars(priceOf(state, machine) ?? 0));
    });
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.registry] });
  }

  #gauge(name: string, help: string, labelNames: string[], fill: (gauge: Gauge) => unknown): Gauge {
    return new Gauge({
      name,
      help,
      labelNames,
      registers: [this.registry],
      collect() {
        this.reset();
        fill(this);
      },
    });
  }
}
