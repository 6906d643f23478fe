import { bestLanes, isUsable, rankedCells, type Lane } from "./cells.ts";
import { plus, timesHeld } from "./dimensions.ts";
import { discard, openDraft, rejectionOn, settle } from "./drafts.ts";
import type { Group } from "./group.ts";
import { HostScan } from "./host-scan.ts";
import { isSpent } from "./sketch.ts";
import { compareRanks, STEPS, type Draft, type Member, type Option, type Work } from "./types.ts";

const homeless = (work: Work, { members }: Group): Member[] => members.filter(({ pod }) => !work.homes.has(pod));

/** What the next node should hold: the rest of the group, and whatever must be beside it. */
function wantedLoad(work: Work, group: Group, count: number): number[] {
  const together = new Set([group]);
  for (const each of together) for (const follower of each.relations.followers) together.add(follower);
  return [...together].reduce<number[]>((load, each) => {
    const pods = each === group ? count : homeless(work, each).length;
    return plus(load, each.size, Math.min(pods, each.relations.maxPerNode));
  }, []);
}

/** The cheapest option that holds the load, or else the most of it. It shrinks later if the room goes unused. */
function roomiest(lanes: readonly Lane[], load: readonly number[]): Option | undefined {
  let best: { option: Option; rank: number[] } | undefined;
  for (const option of lanes.flatMap(({ options, size }) => options.filter((each) => isUsable(each, size)))) {
    const rank = [-Math.min(timesHeld(option.room, load), 1), option.offer.priceMicros];
    if (!best || compareRanks(rank, best.rank) < 0) best = { option, rank };
  }
  return best?.option;
}

function openFor(work: Work, member: Member, count: number): Draft | undefined {
  const { group } = member;
  const load = wantedLoad(work, group, count);
  for (const cell of rankedCells(work, group)) {
    if (!group.relations.mindsDaemons && work.placement.topologyFit(member.probe, cell.sample, group.outlook)) continue;
    for (let lanes = cell.lanes, option; (option = roomiest(bestLanes(lanes), load));) {
      const draft = openDraft(work, option, new Map([[group, 1]]));
      if (draft && !rejectionOn(work, member, draft.host)) {
        work.stepsUsed += option.source.options.length * STEPS.option;
        return draft;
      }
      if (draft) discard(work, draft);
      const tried = option;
      lanes = lanes.filter(({ options }) => !options.includes(tried));
    }
  }
  return undefined;
}

/** Places pods one by one, asking only the model. It serves what the packer cannot express, or got wrong. */
export function firstFit(work: Work, waiting: readonly Member[][], mayDefer: boolean): void {
  for (let before = -1; work.homes.size > before;) {
    before = work.homes.size;
    for (const members of waiting) {
      const scan = new HostScan(work);
      const left = members.filter(({ pod }) => !work.homes.has(pod));
      for (const [at, member] of left.entries()) {
        if (mayDefer && isSpent(work)) return;
        if (work.placement.podFit(member.probe)) continue;
        const host = scan.find(member) ?? openFor(work, member, left.length - at)?.host;
        if (!host) break;
        settle(work, member, host);
        work.stepsUsed += STEPS.pod + scan.fits * STEPS.fit;
        scan.fits = 0;
      }
    }
  }
}
