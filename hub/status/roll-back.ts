/** How far a roll-back has come. The fleet log knows only that it was ordered, so this goes by what clusters report. */
import type { Member } from "../../schemas/fleet/report.ts";
import type { Rollout } from "../../schemas/fleet/rollout.ts";
import type { RollBackStage } from "../../schemas/fleet/status.ts";
import type { Figures } from "../../schemas/fleet/summary.ts";
import { counted } from "../../schemas/values/text.ts";
import { trialOf } from "../deciders/waves.ts";
import type { FleetState } from "../log/state.ts";

export interface WayBack {
  stage: RollBackStage;
  toReplace?: number;
  /** What is still to come, or not known. */
  rest?: string;
}

const DONE: WayBack = { stage: "done" };

export const launchesOtherImage = ({ baselines }: Rollout, { id, report }: Member): boolean =>
  baselines.some(({ cluster, nodeClass, family, images }) => {
    const reported = cluster === id && report.classes.find((each) => each.name === nodeClass && each.family === family);
    return reported && reported.images.some((image) => !images.some((former) => former.id === image.id));
  });

export function wayBackOf(state: FleetState, rollout: Rollout, member: Member, figures: Figures | undefined): WayBack {
  const { id, name, silent } = member;
  if (!rollout.baselines.some(({ cluster }) => cluster === id)) return DONE;
  const who = silent ? `${name}, which is silent,` : name;
  if (trialOf(state, rollout, member) || launchesOtherImage(rollout, member))
    return { stage: "underWay", rest: `${who} has not confirmed the pin` };
  if (!figures?.offPin || figures.isPartial)
    return { stage: "pinned", rest: `${name} does not report whether its nodes have been replaced` };
  const toReplace = figures.offPin.find((each) => each.rollout === rollout.spec.name)?.nodes ?? 0;
  if (toReplace === 0) return DONE;
  return { stage: "underWay", toReplace, rest: `${who} has ${counted(toReplace, "node")} to replace` };
}

export const leastAdvanced = (ways: readonly WayBack[]): WayBack =>
  ways.find(({ stage }) => stage === "underWay") ?? ways.find(({ stage }) => stage === "pinned") ?? DONE;

export function describeRollBack({ because }: Rollout, { stage, rest }: WayBack): string {
  if (stage === "done") return `Back on the images from before: ${because}`;
  return `${stage === "pinned" ? "Pinned" : "Going"} back to the images from before: ${because}. ${rest}`;
}
