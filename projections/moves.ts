import type { ClockMove } from "../schemas/clock.ts";

/** A pod names only its Job. A CronJob numbers those by the minute since 1970, and other makers in their own ways. */
export function ownerOf({ pod, owner }: Pick<ClockMove, "pod" | "owner">): string {
  if (!owner) return "no owner";
  const namespace = pod.slice(0, pod.indexOf("/"));
  const [, stem, number] = (owner.kind === "Job" && /^(.+)-(\d+)$/.exec(owner.name)) || [];
  if (stem === undefined) return `${owner.kind} ${namespace}/${owner.name}`;
  return number?.length === 8 ? `CronJob ${namespace}/${stem}` : `Jobs ${namespace}/${stem}-*`;
}

export interface OwnerMoves {
  owner: string;
  pods: number;
  moves: number;
  firstAtMs: number;
  lastAtMs: number;
  /** The median time from one of its pods landing to the next, where they come and go. */
  everyMs: number | undefined;
}

function periodOf(moves: readonly ClockMove[]): number | undefined {
  const areJobs = moves[0]?.owner?.kind === "Job";
  const firstLeftMs = moves.find(({ change }) => change === "left")?.atMs ?? Infinity;
  const landings = moves.filter(({ change }) => change === "bound");
  // The pods of one run land together, and replicas that start one after another are no rhythm.
  const runs = areJobs
    ? landings.filter((move, at) => move.owner?.name !== landings[at - 1]?.owner?.name)
    : landings.filter((move, at) => move.atMs !== landings[at - 1]?.atMs);
  if (!areJobs && runs.filter(({ atMs }) => atMs >= firstLeftMs).length < 2) return undefined;
  const gaps = runs.slice(1).map(({ atMs }, at) => atMs - (runs[at]?.atMs ?? atMs));
  return gaps.sort((a, b) => a - b)[Math.floor(gaps.length / 2)];
}

/** Takes moves oldest first, and gives the owner of the latest last. */
export function movesByOwner(all: readonly ClockMove[]): OwnerMoves[] {
  const groups = new Map<string, ClockMove[]>();
  for (const move of all) {
    const moves = groups.get(ownerOf(move)) ?? [];
    groups.set(ownerOf(move), moves);
    moves.push(move);
  }
  const owners = Array.from(groups, ([owner, moves]) => ({
    owner,
    pods: new Set(moves.map(({ pod }) => pod)).size,
    moves: moves.length,
    firstAtMs: moves[0]?.atMs ?? 0,
    lastAtMs: moves.at(-1)?.atMs ?? 0,
    everyMs: periodOf(moves),
  }));
  return owners.sort((a, b) => a.lastAtMs - b.lastAtMs);
}
