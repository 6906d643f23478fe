import type { Random } from "../../random.ts";

const SIZES = ["8s", "45s", "20m", "3h", "800h", "30000h"];

/** Kerf's hosts get a wrong clock, for a while or for good, or its log gets a record from the future. */
export function clockIncident(random: Random, at: string): object[] {
  const size = random.pick(SIZES);
  const by = random.pick([size, `-${size}`]);
  return random.pick([
    [{ at, stepClock: { by } }],
    [{ at, stepClock: { by, for: `${random.between(5, 600)}s` } }],
    [{ at, stampAhead: { by: size } }],
  ]);
}
