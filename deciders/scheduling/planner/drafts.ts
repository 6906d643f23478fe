import type { Host } from "../../../projections/model/host.ts";
import { memo } from "../../../schemas/memo.ts";
import type { Rejection } from "../../../schemas/reasons/rejections.ts";
import { addTo } from "../counts.ts";
import { holds, plus } from "./dimensions.ts";
import type { Group } from "./group.ts";
import { applyDraft, chargeOf, isAffordable, limitRejection } from "./limits.ts";
import { coverOf, hasMinValues } from "./min-values.ts";
import { valueOf, type Source } from "./source.ts";
import type { Draft, Member, Option, Work } from "./types.ts";

type Contents = Pick<Draft, "option" | "counts" | "load">;

/** The labels whose values the plan relies on for this node. */
export const pinnedKeysOf = ({ counts }: Contents): string[] => [
  ...new Set([...counts.keys()].flatMap((group) => group.relations.keys)),
];

/** Tests whether an option would hold a draft's pods, with the same values of those labels. It ignores limits. */
export function servesAs(draft: Contents, keys: readonly string[]): (option: Option) => boolean {
  const groups = [...draft.counts.keys()];
  const pins = keys.map((key) => ({ key, value: valueOf(draft.option, key) }));
  const sameDaemons = groups.some((group) => group.relations.mindsDaemons);
  const masks = new Map<Source, Uint8Array[]>();
  const masksOf = (source: Source): Uint8Array[] =>
    masks.get(source) ?? memo(masks, source, () => [...new Set(groups.map((group) => group.maskOf(source)))]);
  return (option) => {
    if (!holds(option.room, draft.load) || (sameDaemons && option.daemons !== draft.option.daemons)) return false;
    for (const mask of masksOf(option.source)) if (!mask[option.index]) return false;
    for (const { key, value } of pins) if (valueOf(option, key) !== value) return false;
    return true;
  };
}

/** Ordinary types first, so that exotic ones make up `minValues` only where they must. */
function* standInsFor(draft: Contents): Generator<Option> {
  const { source, offer } = draft.option;
  const serves = servesAs(draft, []);
  for (const exotic of [false, true]) {
    for (const option of source.holdersLike(draft.option, pinnedKeysOf(draft), draft.load)) {
      const isAlike = option.exotic === exotic && option.offer.capacityType === offer.capacityType;
      if (isAlike && !option.offer.stock && serves(option) && isAffordable(option)) yield option;
    }
  }
}

/** The options that a launch of these contents must be free to get, or why its pool would not allow it. */
export const admission = (contents: Contents): Option[] | Rejection =>
  limitRejection(contents.option) ?? coverOf(contents.option, standInsFor(contents));

/** Checks a draft against its pool's limits and `minValues`, as it would be with that option, and if it passes makes it so. */
export function book(draft: Draft, option: Option): boolean {
  applyDraft(draft, -1);
  const cover = admission({ ...draft, option });
  if (Array.isArray(cover)) Object.assign(draft, { option, cover, charge: chargeOf(option.source.inventory, cover) });
  applyDraft(draft, 1);
  return Array.isArray(cover);
}

export function hostFor(work: Work, { source, offer, daemons }: Option): Host {
  return { ...source.hostOf(`new node ${++work.hostsMade}`, offer), pods: daemons };
}

/** A draft sized for these pods, which are not placed on it yet. Undefined if its pool does not allow it. */
export function openDraft(work: Work, option: Option, counts: Map<Group, number>): Draft | undefined {
  const load = [...counts].reduce<number[]>((sum, [group, count]) => plus(sum, group.size, count), []);
  const draft: Draft = { option, host: hostFor(work, option), counts, load, cover: [], charge: {} };
  applyDraft(draft, 1);
  if (!book(draft, option)) {
    applyDraft(draft, -1);
    return undefined;
  }
  work.drafts.set(draft.host, draft);
  work.hosts.push(draft.host);
  work.placement.addHost(draft.host);
  return draft;
}

export function discard(work: Work, draft: Draft): void {
  applyDraft(draft, -1);
  work.drafts.delete(draft.host);
  work.hosts.splice(work.hosts.lastIndexOf(draft.host), 1);
  work.placement.removeHost(draft.host);
}

export function resize(draft: Draft, group: Group, change: number): void {
  addTo(draft.counts, group, change);
  draft.load = plus(draft.load, group.size, change);
}

/** Sizes a draft for one more pod, if its option and its pool allow that. */
export function grow(draft: Draft, group: Group): boolean {
  const { option } = draft;
  if (!group.accepts(option) || !holds(option.room, plus(draft.load, group.size, 1))) return false;
  resize(draft, group, 1);
  if (!hasMinValues(option.source.inventory)) return true;
  if (draft.cover.every(servesAs(draft, pinnedKeysOf(draft))) || book(draft, option)) return true;
  resize(draft, group, -1);
  return false;
}

export function settle(work: Work, { pod }: Member, host: Host): void {
  work.placement.place(pod, host);
  work.homes.set(pod, host);
}

export const rejectionOn = (work: Work, { probe, group }: Member, host: Host): Rejection | undefined =>
  work.placement.podFit(probe) ??
  work.placement.hostFit(probe, host) ??
  work.placement.topologyFit(probe, host, group.outlook);
