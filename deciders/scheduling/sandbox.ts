import { BYTES_PER_MILLICORE } from "../../projections/history.ts";
import type { Host } from "../../projections/model/host.ts";
import type { State } from "../../projections/state.ts";
import { memo } from "../../schemas/memo.ts";
import { LABEL } from "../../schemas/well-known.ts";
import { placementWithDaemons } from "./daemons.ts";
import type { Placement } from "./placement.ts";
import { Scorer } from "./scoring.ts";

/** A plan counts on the room of this many nodes, and of two more for each that it removes. */
const SHORTLIST = 150;

/** A cluster's hosts with their pods, for moves to be tried on. It is dear to lay out, so one serves a whole search. */
export class PlacementSandbox {
  readonly placement: Placement;
  readonly scorer: Scorer;
  readonly open: readonly Host[];
  #roomiest?: Host[];

  constructor(state: State, hosts: readonly Host[]) {
    this.placement = placementWithDaemons(state, hosts);
    this.scorer = new Scorer(this.placement);
    this.open = hosts.filter(({ closed }) => !closed);
  }

  /** The hosts that could take the pods of these. In a large cluster that is a shortlist, so that no plan reads them all. */
  receiversFor(going: readonly Host[]): Host[] {
    const size = SHORTLIST + 3 * going.length;
    const listed = this.open.length <= size ? this.open : (this.#roomiest ??= this.#rank()).slice(0, size);
    const shut = new Set(going);
    return listed.filter((host) => !shut.has(host));
  }

  /** The roomiest host of each pool and zone, then the second of each, and so on. */
  #rank(): Host[] {
    const byRoom = this.open
      .map((host) => {
        const { cpu, memory } = this.placement.roomOn(host);
        // Cores are of little use without some memory beside them, and the other way round.
        return { host, room: Math.min(cpu, (4 * memory) / BYTES_PER_MILLICORE) };
      })
      .sort((a, b) => b.room - a.room);
    const turns = new Map<string, { taken: number }>();
    const turnOf = ({ labels }: Host) =>
      memo(turns, `${labels[LABEL.nodePool] ?? ""} ${labels[LABEL.zone] ?? ""}`, () => ({ taken: 0 })).taken++;
    return byRoom
      .map(({ host }) => ({ host, turn: turnOf(host) }))
      .sort((a, b) => a.turn - b.turn)
      .map(({ host }) => host);
  }
}
