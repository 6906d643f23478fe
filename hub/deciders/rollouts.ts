import type { Baseline, Rollout } from "../../schemas/fleet/rollout.ts";
import { counted } from "../../schemas/values/text.ts";
import { isUnfinished } from "../log/fold.ts";
import type { FleetState } from "../log/state.ts";
import type { FleetPass } from "./pass.ts";
import { classesUnder, isBehind, membersOfWave, obstacleTo, trialOf } from "./waves.ts";

/** What the classes that are new to a rollout launch now. Each is held there until its wave, and goes back there. */
function newBaselines(state: FleetState, rollout: Rollout, newer: readonly Rollout[]): Baseline[] {
  if (rollout.state === "rolledBack" || rollout.isSuperseded) return [];
  const known = new Set(
    [rollout, ...newer].flatMap(({ baselines }) =>
      baselines.map(({ cluster, nodeClass }) => `${cluster} ${nodeClass}`),
    ),
  );
  // A cluster may not have heard of a roll-back yet, and still report the image that failed.
  const restored = [...state.rollouts.values()].flatMap((each) => (each.state === "rolledBack" ? each.baselines : []));
  return [...state.members.values()].flatMap((member) => {
    const claimed = newer.flatMap(({ spec, state }) => (state === "rolledBack" ? [] : classesUnder(spec, member)));
    return classesUnder(rollout.spec, member)
      .filter((each) => each.images.length > 0 && !claimed.includes(each) && !known.has(`${member.id} ${each.name}`))
      .map(({ name, family, images }) => {
        const isSame = (each: Baseline) =>
          each.cluster === member.id && each.nodeClass === name && each.family === family;
        return restored.find(isSame) ?? { cluster: member.id, nodeClass: name, family, images };
      });
  });
}

/** Records new failures in any wave so far, and says why the rollout must stop, if it must. */
function faultOf({ state, commands }: FleetPass, rollout: Rollout): string | undefined {
  const { spec, forgiven } = rollout;
  const trials = [...state.members.values()].flatMap((member) => {
    const trial = trialOf(state, rollout, member);
    return trial ? [{ ...trial, cluster: member.name }] : [];
  });
  const failures = trials
    .flatMap(({ failures, cluster }) => failures.map((failure) => ({ ...failure, cluster })))
    .filter(({ instanceId }) => !rollout.failures.some((known) => known.instanceId === instanceId));
  if (failures.length > 0) commands.push({ kind: "NoteFailures", rollout: spec.name, failures });

  const counting = [...rollout.failures, ...failures].filter(({ instanceId }) => !forgiven.includes(instanceId));
  const last = counting.at(-1);
  if (last && counting.length > spec.tolerance.maxFailures) {
    const how = last.cause === "NeverJoined" ? "never joined" : `failed ${last.cause}`;
    return `${counted(counting.length, "node")} on the image failed; in ${last.cluster}, ${last.node ?? last.instanceId} ${how}`;
  }
  const unable = trials.find(({ problem }) => problem !== undefined);
  return unable && `in ${unable.cluster}, ${unable.problem}`;
}

function advance(pass: FleetPass, rollout: Rollout): void {
  const { state, commands } = pass;
  const { spec, wave, phase } = rollout;
  const enter = (phase: Rollout["phase"], next = wave) =>
    void commands.push({ kind: "AdvanceRollout", rollout: spec.name, wave: next, phase });
  const members = membersOfWave(state, spec, wave);
  // Time in which a cluster was not heard from is no soak: in a lifeboat it keeps no count of failures.
  if (
    phase !== "rolling" &&
    members.some((member) => member.silent || isBehind(rollout, trialOf(state, rollout, member)))
  )
    return enter("rolling");
  if (phase === "soaking")
    return pass.reached(rollout.phaseAtMs + (spec.waves[wave]?.soakMs ?? 0)) ? enter("confirming") : undefined;
  if (obstacleTo(state, rollout)) return;
  if (phase === "rolling" && members.length > 0) return enter("soaking");
  if (wave + 1 < spec.waves.length) return enter("rolling", wave + 1);
  commands.push({ kind: "CompleteRollout", rollout: spec.name });
}

export function decideRollouts(pass: FleetPass): void {
  const rollouts = [...pass.state.rollouts.values()];
  rollouts.forEach((each, index) => {
    const { name: rollout, onFailure } = each.spec;
    const baselines = newBaselines(pass.state, each, rollouts.slice(index + 1));
    if (baselines.length > 0) pass.commands.push({ kind: "NoteBaselines", rollout, baselines });
    const because = isUnfinished(each) ? faultOf(pass, each) : undefined;
    if (each.state !== "running") return;
    if (because)
      pass.commands.push({ kind: onFailure === "halt" ? "HaltRollout" : "RollBackRollout", rollout, because });
    else if (baselines.length === 0) advance(pass, each);
  });
}
