import type { ScenarioSpec } from "../../schemas/scenario.ts";

export type Path = readonly PropertyKey[];

export interface Scenario {
  name: string;
  /** What `kerf simulate` takes to play it: a built-in name, or a path. */
  source: string;
  spec: ScenarioSpec;
  /** The objects of its dump, which are stored as they are. */
  dump: readonly unknown[];
  /** Applied at the start, in order. `place` is the file and line, for messages. */
  manifests: readonly { manifest: unknown; place: string }[];
  /** The file, line and field of a path within `spec`, for messages. */
  placeOf: (path: Path) => string;
}
