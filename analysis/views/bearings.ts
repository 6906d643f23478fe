/** Which of buying ahead, steering, surges, commitments and buffers bore on a command. */
import type { State } from "../../projections/state.ts";
import { NodeMark } from "../../schemas/api/cluster.ts";
import type { Bearing } from "../../schemas/api/explanations.ts";
import type { PlannedNode } from "../../schemas/launch.ts";
import { bufferOfChunk } from "../../schemas/objects/buffer.ts";
import { groupBy } from "../groups.ts";
import { leavingIn, type Opening } from "./decision-parts.ts";
import { buffersOf, markerOf } from "./marks.ts";

export interface Marked {
  mark: NodeMark;
  node: string;
}

function marksOfLaunch({ ahead, pods, addsMicros, offer }: PlannedNode): NodeMark[] {
  const holds: Partial<Record<NodeMark, boolean>> = {
    ahead,
    buffer: pods.some((pod) => bufferOfChunk(pod) !== undefined),
    committed: addsMicros !== undefined && offer.reservationId === undefined,
    reserved: offer.reservationId !== undefined,
  };
  return NodeMark.options.filter((mark) => holds[mark]);
}

/** As it was decided. Surges come later. */
export function markedBy(state: State, command: Opening): Marked[] {
  const launches = command.type === "Disrupt" ? [] : command.launch;
  const marksOf = markerOf(state, state.buffers.size > 0 ? buffersOf(state) : [], []);
  return [
    ...leavingIn(state, command).flatMap((machine) =>
      marksOf(machine).map((mark) => ({ mark, node: machine.subject.name })),
    ),
    ...launches.flatMap((planned) => marksOfLaunch(planned).map((mark) => ({ mark, node: planned.claim }))),
  ];
}

export const bearingsOf = (marked: readonly Marked[]): Bearing[] =>
  Array.from(
    groupBy(marked, ({ mark }) => mark),
    ([mark, group]) => ({ mark, nodes: [...new Set(group.map(({ node }) => node))] }),
  );
