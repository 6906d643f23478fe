import { Gauge, type Registry } from "prom-client";

/** Samples with equal labels are summed. */
export type Add = (value: number, labels?: Record<string, string>) => void;

export interface GaugeSpec<Source> {
  name: string;
  help: string;
  labels?: readonly string[];
  read(source: Source, add: Add): void;
}

/** Gauges that are read afresh at each scrape. While there is no source they have no samples, not even a zero. */
export function registerGauges<Source>(
  registry: Registry,
  specs: readonly GaugeSpec<Source>[],
  sourceNow: () => Source | undefined,
): void {
  for (const spec of specs) {
    const gauge = new Gauge({
      name: spec.name,
      help: spec.help,
      labelNames: spec.labels ?? [],
      registers: [],
      collect() {
        this.reset();
        this.remove({});
        const source = sourceNow();
        if (source !== undefined) spec.read(source, (value, labels = {}) => this.inc(labels, value));
      },
    });
    registry.registerMetric(gauge);
  }
}
