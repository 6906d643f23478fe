import type { Member } from "../../schemas/fleet/report.ts";
import { selects } from "../../schemas/fleet/selector.ts";
import type { FleetState, Rows } from "../log/state.ts";
import type { FleetPass } from "./pass.ts";

export const freezesOn = ({ freezes }: FleetState, cluster: Pick<Member, "name" | "labels">): Rows["freezes"][] =>
  [...freezes.values()].filter(({ selector }) => selects(selector, cluster));

export function decideFreezes(pass: FleetPass): void {
  for (const { id: freeze, hasBegun, fromMs = 0, untilMs = Infinity } of pass.state.freezes.values()) {
    if (pass.reached(untilMs)) pass.commands.push({ kind: "EndFreeze", freeze });
    else if (!hasBegun && pass.reached(fromMs)) pass.commands.push({ kind: "BeginFreeze", freeze });
  }
}
