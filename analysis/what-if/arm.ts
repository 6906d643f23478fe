import { StateBuilder } from "../../projections/state-builder.ts";
import type { State } from "../../projections/state.ts";
import type { Arm } from "../../schemas/what-if.ts";
import { settlingScenario, stage } from "../../simulator/simulate.ts";
import type { Simulation } from "../../simulator/simulation.ts";
import { Demand } from "../../simulator/world/staging/demand.ts";
import { subnetsIn } from "../../simulator/world/staging/dump.ts";
import { simulatedCatalog } from "../simulated-catalog.ts";
import { STAGING_SEED } from "../staging.ts";
import type { Gauge } from "./gauge.ts";
import { needsUnder, objectsAtStart, playEdit, playNeed, type Rewrite, type Setup } from "./script.ts";

const TURNS = 200;

export interface ArmOptions {
  changes?: Rewrite;
  gauge: Gauge;
  signal?: AbortSignal;
  onProgress: (share: number, staged: StagedArm) => void | Promise<void>;
}

/** The real controller in a simulated world, to which the recording happens as the time is moved on. */
export class StagedArm {
  /** Measures what is played from now on. */
  gauge: Gauge | undefined;

  private constructor(
    private readonly simulation: Simulation,
    private readonly builder: StateBuilder,
  ) {}

  static async of(setup: Setup, changes?: Rewrite): Promise<StagedArm> {
    const { recording, prices } = setup;
    const needs = needsUnder(recording, changes);
    const scenario = settlingScenario(objectsAtStart(setup, needs, changes), recording.sinceMs);
    const builder = new StateBuilder();
    const simulation = await stage({
      scenario,
      seed: STAGING_SEED,
      settings: recording.settings,
      catalog: await simulatedCatalog(scenario, prices),
      onRecord(record) {
        if (builder.state) arm.gauge?.note(builder.state, record);
        builder.add(record);
      },
    });
    const arm: StagedArm = new StagedArm(simulation, builder);
    const { world, checker } = simulation;
    Object.assign(world.cluster.settings, recording.boots.settings);
    // The region has every zone from the start, as the controller asks only seldom what it offers.
    for (const { id, zone } of recording.edits.flatMap(({ manifest }) => subnetsIn(manifest)))
      world.placeSubnet(id, zone);
    const at = (atMs: number, act: () => void) =>
      void world.time.at(atMs, () => {
        checker.disturb();
        act();
      });
    for (const edit of recording.edits) at(edit.atMs, () => playEdit(world, edit, changes));
    for (const { atMs, id, reservation } of recording.reservations.all)
      at(atMs, () => (reservation ? world.reservations.put(reservation) : world.reservations.end(id)));
    if (setup.hasHistory) {
      const demand = new Demand(world.cluster);
      needs.forEach((need, id) => playNeed(demand, need, id, at));
    }
    return arm;
  }

  /** Undefined until the controller has started. */
  get state(): State | undefined {
    return this.builder.state;
  }

  /** Whether the fleet has been quiet for some minutes, and Kerf waits for nothing. */
  get hasSettled(): boolean {
    return this.simulation.hasSettled;
  }

  /** The first invariant that broke, if any did. */
  get breach(): string | undefined {
    return this.simulation.checker.breach?.message;
  }

  /** Rejects with the signal's reason. */
  async playUntil(untilMs: number, signal?: AbortSignal): Promise<void> {
    await this.simulation.world.time.run({ untilMs, stopWhen: () => signal?.aborted === true });
    signal?.throwIfAborted();
  }
}

/** Plays the whole span. `onProgress` is awaited, and the arm stands still meanwhile. */
export async function playArm(setup: Setup, { changes, gauge, signal, onProgress }: ArmOptions) {
  const [{ sinceMs }, { untilMs }] = [setup.recording, setup];
  const staged = await StagedArm.of(setup, changes);
  staged.gauge = gauge;
  for (let turn = 1; turn <= TURNS; turn++) {
    await staged.playUntil(sinceMs + Math.round(((untilMs - sinceMs) * turn) / TURNS), signal);
    await onProgress(turn / TURNS, staged);
  }
  const arm: Arm = gauge.finish(staged.state);
  return { arm, breach: staged.breach, staged };
}
