import type { Member, Report, TrialReport } from "../../schemas/fleet/report.ts";
import type { Rollout, RolloutSpec } from "../../schemas/fleet/rollout.ts";
import { selects } from "../../schemas/fleet/selector.ts";
import { parseAlias } from "../../schemas/kube/node-class.ts";
import { counted } from "../../schemas/values/text.ts";
import type { FleetState } from "../log/state.ts";
import { ownReportOf } from "./pass.ts";

/** -1 for a cluster that no wave selects. */
export const waveOf = ({ waves }: RolloutSpec, member: Member): number =>
  waves.findIndex(({ selector }) => selects(selector, member));

export const membersOfWave = ({ members }: FleetState, spec: RolloutSpec, wave: number): Member[] =>
  [...members.values()].filter((member) => waveOf(spec, member) === wave);

/** The classes of a cluster that a rollout is for. An image of another family could not read their user data. */
export function classesUnder(spec: RolloutSpec, member: Member): Report["classes"] {
  if (waveOf(spec, member) < 0) return [];
  const alias = spec.terms[0]?.alias;
  return member.report.classes.filter(
    ({ name, family }) => (spec.nodeClasses?.includes(name) ?? true) && (!alias || parseAlias(alias).family === family),
  );
}

export const trialOf = (state: FleetState, { spec }: Rollout, member: Member): TrialReport | undefined =>
  ownReportOf(state, member)?.trials.find(({ rollout }) => rollout === spec.name);

/** Whether the cluster is known to have too few nodes on the image for its wave to soak. */
export const isBehind = ({ spec, wave }: Rollout, trial: TrialReport | undefined): boolean =>
  trial?.isKnown === true && trial.updated * 100 < trial.nodes * (spec.waves[wave]?.updatedPercent ?? 100);

/** What keeps the present wave from its next phase, its soak aside. */
export function obstacleTo(state: FleetState, rollout: Rollout): string | undefined {
  const members = membersOfWave(state, rollout.spec, rollout.wave);
  for (const member of members) {
    const [{ name }, trial] = [member, trialOf(state, rollout, member)];
    if (member.silent) return `${name} is silent`;
    if (!trial?.isKnown) return `${name} has not confirmed the pin with a whole view of its nodes`;
    if (isBehind(rollout, trial))
      return `${name} runs the image on ${trial.updated} of ${counted(trial.nodes, "node")}`;
    if (rollout.phase !== "confirming") continue;
    if (trial.check !== rollout.phaseSeq) return `${name} has not reported since the soak ended`;
    if (trial.doubtful > 0) return `${name} has ${counted(trial.doubtful, "node")} late to join or lately ill`;
  }
  const isTried = rollout.wave > 0 || members.some((member) => trialOf(state, rollout, member)?.updated);
  return isTried ? undefined : "no node of the first wave runs the image, so nothing speaks for it";
}
