import { setTimeout } from "node:timers/promises";
import { builtInCatalog } from "../producers/catalog/built-in.ts";
import type { State } from "../projections/state.ts";
import { InputError } from "../schemas/errors.ts";
import type { Catalog } from "../schemas/objects/catalog.ts";
import { ScenarioDocument, type FaultKind } from "../schemas/scenario.ts";
import { showValue } from "../schemas/problem.ts";
import { formatTime, SECOND } from "../schemas/values/time.ts";
import type { TimelineEvent } from "./chronicle.ts";
import { INVARIANTS, type Invariant } from "./invariants/evidence.ts";
import type { Figures } from "./meter.ts";
import { pendingPodsOf, type PendingPod } from "./pending.ts";
import type { Scenario } from "./scenario/scenario.ts";
import { Simulation, type SimulationOptions } from "./simulation.ts";

export { builtInScenarios, loadScenario, readRawDump } from "./scenario/load.ts";
export type { Scenario, TimelineEvent };

const PROGRESS_STEPS = 200;
const PACED_TURN_MS = 100;

export interface Progress extends Pick<Figures, "costPerHour" | "nodes" | "unboundPods"> {
  atMs: number;
  /** Since the scenario's start, and at its end. One that runs until it has settled may end sooner. */
  seconds: number;
  totalSeconds: number;
}

export interface SimulateOptions extends SimulationOptions {
  /** By default the built-in one. */
  catalog?: Catalog;
  /** Virtual time waits for what this returns, so a caller can write records out here. */
  onProgress?: (progress: Progress) => void | Promise<void>;
  /** At most this many virtual seconds in a real one. */
  pace?: number;
  /** Given the controller's state at the end. */
  onEnd?: (state: State) => void;
  /** Ends the run early, with the summary so far. */
  signal?: AbortSignal;
}

export interface Violation {
  invariant: Invariant;
  rule: string;
  message: string;
  at: string;
  seed: number;
  /** Plays the same run again. */
  command: string;
}

export interface Summary extends Figures {
  scenario: string;
  seed: number;
  faults: readonly FaultKind[];
  start: string;
  end: string;
  /** Those of `unboundPods`, each with why. */
  pendingPods: PendingPod[];
  timeline: TimelineEvent[];
  violation: Violation | null;
}

export function commandFor({ scenario, seed, faults }: SimulationOptions): string {
  const source = /^[\w./-]+$/.test(scenario.source) ? scenario.source : `'${scenario.source.replaceAll("'", "'\\''")}'`;
  return `kerf simulate ${source} --seed ${seed}${faults ? " --faults" : ""}`;
}

/** Everything ready to run, for a caller that moves the time itself. */
export async function stage(options: SimulateOptions): Promise<Simulation> {
  const whole = options.catalog ?? (await builtInCatalog());
  const { spec, placeOf } = options.scenario;
  const types = spec.instanceFamilies?.flatMap((family, index) => {
    const members = whole.types.filter(({ name }) => name.startsWith(`${family}.`));
    if (members.length > 0) return members;
    throw new InputError(`${placeOf(["instanceFamilies", index])}: there is no instance family ${showValue(family)}`);
  });
  return new Simulation(options, types ? { ...whole, types: [...new Set(types)] } : whole);
}

/** Plays a scenario against the real controller in virtual time. The scenario, seed and faults decide every byte. */
export async function simulate(options: SimulateOptions): Promise<Summary> {
  const { scenario, seed, pace, signal, onProgress } = options;
  const { duration, mustSettle } = scenario.spec;
  const simulation = await stage(options);
  const { world, checker, meter, deployment } = simulation;
  const { time } = world;
  const endMs = time.startMs + duration;
  const turnMs = Math.ceil(pace ? pace * PACED_TURN_MS : duration / PROGRESS_STEPS);
  const stopWhen = () => checker.breach !== undefined || simulation.hasSettled || signal?.aborted === true;

  while (time.nowMs < endMs && !stopWhen()) {
    const paced = pace ? setTimeout(PACED_TURN_MS) : undefined;
    await time.run({ untilMs: Math.min(time.nowMs + turnMs, endMs), stopWhen });
    if (onProgress) {
      const { costPerHour, nodes, unboundPods } = meter.figures(false);
      const seconds = Math.round((time.nowMs - time.startMs) / SECOND);
      await onProgress({ atMs: time.nowMs, seconds, totalSeconds: duration / SECOND, costPerHour, nodes, unboundPods });
    }
    await paced;
  }
  if (mustSettle && !signal?.aborted) checker.finish(deployment.state);
  if (deployment.state) options.onEnd?.(deployment.state);

  const { breach } = checker;
  return {
    scenario: scenario.name,
    seed,
    faults: simulation.faults,
    start: formatTime(time.startMs),
    end: formatTime(time.nowMs),
    ...meter.figures(simulation.hasSettled),
    pendingPods: pendingPodsOf(world, deployment.state),
    timeline: simulation.chronicle.events,
    violation: breach
      ? {
          invariant: breach.invariant,
          rule: INVARIANTS[breach.invariant],
          message: breach.message,
          at: formatTime(breach.atMs),
          seed,
          command: commandFor(options),
        }
      : null,
  };
}

/** A cluster as a dump shows it at `atMs`, left to Kerf until nothing changes, for a day at most. */
export function settlingScenario(objects: readonly unknown[], atMs: number | undefined): Scenario {
  const { spec } = ScenarioDocument.parse({ kind: "Scenario", spec: { untilSettled: "3m" } });
  return {
    name: "dump",
    source: "dump",
    spec: { ...spec, startTime: atMs },
    dump: objects,
    manifests: [],
    placeOf: () => "the dump",
  };
}
