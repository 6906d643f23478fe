import type { Host } from "../../../projections/model/host.ts";
import { memo } from "../../../schemas/memo.ts";
import { keyOf } from "../../../schemas/objects/common.ts";
import type { Pod } from "../../../schemas/objects/pod.ts";
import { settle } from "./drafts.ts";
import type { Group } from "./group.ts";
import type { Member, Work } from "./types.ts";

interface Queue {
  host: Host;
  /** Pods of one group, the next one last. */
  members: Member[];
}

/** Takes turns, as a spread lets one zone fill only while the others do. */
function drain(work: Work, queues: readonly Queue[]): void {
  for (let moved = true; moved;) {
    moved = false;
    for (const { host, members } of queues) {
      for (let member; (member = members.at(-1)); members.pop()) {
        if (work.homes.has(member.pod)) continue;
        // Its preferences were weighed when it was planned, so only what the scheduler enforces can dislodge it.
        if (work.placement.fit(member.pod, host)) break;
        settle(work, member, host);
        moved = true;
      }
    }
  }
}

function queuesOf(host: Host, members: readonly Member[]): Queue[] {
  const byGroup = new Map<Group, Member[]>();
  for (const member of members) memo(byGroup, member.group, () => []).push(member);
  return [...byGroup.values()].map((ofGroup) => ({ host, members: ofGroup.reverse() }));
}

/**
 * Keeps an earlier packing. Pods go back where they were planned; then the place of each that is gone goes to a pod
 * like it, as the scheduler may have swapped replicas.
 */
export function keepPlanned(work: Work, groups: readonly Group[], likeness: (pod: Pod) => string): void {
  const hosts = work.hosts.filter(({ plannedPods }) => plannedPods?.length);
  if (hosts.length === 0) return;
  const pending = new Map(groups.flatMap(({ members }) => members.map((member) => [keyOf(member.pod), member])));
  drain(
    work,
    hosts.flatMap((host) =>
      queuesOf(
        host,
        (host.plannedPods ?? []).flatMap((pod) => pending.get(keyOf(pod)) ?? []),
      ),
    ),
  );

  const spare = new Map(
    groups.map(({ pod, members }) => [likeness(pod), members.filter((each) => !work.homes.has(each.pod)).reverse()]),
  );
  const successorsOn = (host: Host): Member[] => {
    const landed = new Set(host.pods.map(keyOf));
    const gone = (host.plannedPods ?? []).filter((pod) => !pending.has(keyOf(pod)) && !landed.has(keyOf(pod)));
    return gone.flatMap((pod) => spare.get(likeness(pod))?.pop() ?? []);
  };
  drain(
    work,
    hosts.flatMap((host) => queuesOf(host, successorsOn(host))),
  );
}
