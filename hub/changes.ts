/** Whether what an operator asks for can be done as things stand. */
import type { Freeze } from "../schemas/fleet/freeze.ts";
import type { Change } from "../schemas/fleet/records.ts";
import type { Rollout, RolloutSpec } from "../schemas/fleet/rollout.ts";
import { formatSelector } from "../schemas/fleet/selector.ts";
import { showValue } from "../schemas/problem.ts";
import { sameValue } from "../schemas/values/canonical.ts";
import { listed } from "../schemas/values/text.ts";
import { SECOND } from "../schemas/values/time.ts";
import { classesUnder, membersOfWave } from "./deciders/waves.ts";
import { Conflict, NotFound } from "./hub.ts";
import { isUnfinished } from "./log/fold.ts";
import type { FleetState } from "./log/state.ts";
import { launchesOtherImage } from "./status/roll-back.ts";

const MOST_FREEZES = 100;
const LONGEST_REASON = 500;
/** Long enough for a double click, and no more: of two jobs that share a freeze, the first to thaw it ends both. */
const REPEAT_WITHIN_MS = 2 * SECOND;

export function rowOf<Row>(table: ReadonlyMap<string, Row>, noun: string, key: string): Row {
  const row = table.get(key);
  if (row) return row;
  const known = table.size > 0 ? `, only ${listed([...table.keys()].slice(0, 5), table.size)}` : "";
  throw new NotFound(`There is no ${noun} ${showValue(key)}${known}`);
}

/** The freeze that the same caller has just set with the same request. An end given as a duration moves with the asking. */
export const repeatedBy = ({ freezes }: FleetState, freeze: Freeze, by: string, askedAtMs: number) =>
  [...freezes.values()].find(
    (earlier) =>
      askedAtMs - earlier.atMs < REPEAT_WITHIN_MS &&
      Math.abs((earlier.untilMs ?? 0) - (freeze.untilMs ?? 0)) < REPEAT_WITHIN_MS &&
      sameValue(
        [earlier.by, earlier.reason, earlier.selector, earlier.fromMs],
        [by, freeze.reason, freeze.selector, freeze.fromMs],
      ),
  );

export function freezing({ freezes }: FleetState, freeze: Freeze): Change {
  if (freezes.size >= MOST_FREEZES) throw new Conflict(`There are ${MOST_FREEZES} freezes already: thaw some`);
  return { kind: "Freeze", freeze };
}

export function thawing({ freezes }: FleetState, id: string | undefined) {
  const ended =
    id === undefined ? [...freezes.values()].filter(({ hasBegun }) => hasBegun) : [rowOf(freezes, "freeze", id)];
  return { kind: "Thaw" as const, freezes: ended.map(({ id }) => id) };
}

export function startingRollout(state: FleetState, spec: RolloutSpec) {
  if (state.rollouts.has(spec.name))
    throw new Conflict(`metadata.name: there is a rollout ${spec.name} already: choose another name`);
  if (!membersOfWave(state, spec, 0).some((member) => classesUnder(spec, member).length > 0)) {
    const selector = formatSelector(spec.waves[0]?.selector ?? []);
    throw new Conflict(
      `spec.waves[0]: no cluster that takes orders${selector && ` and has ${selector}`} has a node class for this image, so the first wave would try nothing`,
    );
  }
  for (const other of [...state.rollouts.values()].filter(isUnfinished)) {
    const shared = [...state.members.values()].find((member) =>
      classesUnder(spec, member).some((each) => classesUnder(other.spec, member).includes(each)),
    );
    if (shared)
      throw new Conflict(
        `Rollout ${other.spec.name} is ${other.state} on ${shared.name}: let it finish, or roll it back`,
      );
  }
  return { kind: "StartRollout", spec } as const;
}

const ALLOWED_FROM = {
  HaltRollout: ["running"],
  ResumeRollout: ["halted"],
  RollBackRollout: ["running", "halted", "completed"],
  UnpinRollout: ["completed", "rolledBack"],
} satisfies Partial<Record<Change["kind"], Rollout["state"][]>>;
export type RolloutVerb = keyof typeof ALLOWED_FROM;

/** Once the rollout is dropped, the next would take what such a cluster reports for the image to go back to. */
function checkGoneBack({ members }: FleetState, rollout: Rollout): void {
  const late = [...members.values()].find((member) => launchesOtherImage(rollout, member));
  if (late)
    throw new Conflict(
      `${late.name} still launches the image of ${rollout.spec.name}: wait for it to go back, or forget it`,
    );
}

export function steeringRollout(state: FleetState, kind: RolloutVerb, rollout: string, because: string): Change {
  const row = rowOf(state.rollouts, "rollout", rollout);
  const now = row.state;
  const allowed: string[] = ALLOWED_FROM[kind];
  const inWords = (text: string) => text.replace("rolledBack", "rolled back");
  if (!allowed.includes(now))
    throw new Conflict(`Rollout ${rollout} is ${inWords(now)}, not ${inWords(allowed.join(" or "))}`);
  if (kind === "UnpinRollout" && now === "rolledBack") checkGoneBack(state, row);
  return kind === "HaltRollout" || kind === "RollBackRollout"
    ? { kind, rollout, because: because.slice(0, LONGEST_REASON) }
    : { kind, rollout };
}
