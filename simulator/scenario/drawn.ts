import { fieldOf } from "../../schemas/problem.ts";
import { ScenarioDocument } from "../../schemas/scenario.ts";
import type { Scenario } from "./scenario.ts";

/** What a scenario's file would hold. */
export interface Draft {
  spec: object;
  manifests: object[];
}

/** A scenario that was drawn from a seed, and so has no file. */
export function drawnScenario(name: string, { spec, manifests }: Draft): Scenario {
  return {
    name,
    source: name,
    spec: ScenarioDocument.parse({ kind: "Scenario", spec }).spec,
    dump: [],
    manifests: manifests.map((manifest) => ({ manifest, place: name })),
    placeOf: (path) => `${name}: ${fieldOf(path)}`,
  };
}
