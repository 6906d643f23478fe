import { withoutKeyframe } from "../../analysis/source.ts";
import { Journal } from "../../log/journal.ts";
import { LogDamaged, type Log } from "../../log/log.ts";
import type { Event } from "../../schemas/records.ts";
import { FleetStateBuilder } from "./fold.ts";
import { chunksOf, emptyFleet, type FleetState } from "./state.ts";

function keyframeOf(state: FleetState): Event[] {
  const [asOfSeq, chunks] = [state.seq, chunksOf(state)];
  return [
    { type: "KeyframeStarted", data: { asOfSeq } },
    ...chunks.map((data) => ({ type: "KeyframeChunk" as const, data })),
    { type: "KeyframeEnded", data: { asOfSeq, chunks: chunks.length } },
  ];
}

/** The fleet log. Without a keyframe it refuses, since going on from nothing would lift every freeze and pin. */
export class FleetJournal extends Journal<FleetState> {
  constructor(log: Log) {
    const emptyAt = (seq: number) => {
      if (seq > 0) throw withoutKeyframe(log);
      return emptyFleet();
    };
    super(log, { begin: () => new FleetStateBuilder(), emptyAt, keyframeOf, keyframeAfterBytes: 2 ** 20 });
  }

  override get state(): FleetState {
    return super.state ?? emptyFleet();
  }

  override async catchUp(): Promise<void> {
    const hasRead = this.head !== undefined;
    try {
      await super.catchUp();
    } catch (error) {
      // The log may have moved on past its retention.
      if (!(error instanceof LogDamaged) || !hasRead) throw error;
      this.forget();
      await super.catchUp();
    }
  }
}
