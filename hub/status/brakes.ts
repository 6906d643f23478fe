/** The policy, permits, freezes and rollouts as people see them. */
import type { Member } from "../../schemas/fleet/report.ts";
import type { Rollout } from "../../schemas/fleet/rollout.ts";
import { formatSelector, selects } from "../../schemas/fleet/selector.ts";
import type { FreezeStatus, PermitStatus, PolicyStatus, RolloutStatus } from "../../schemas/fleet/status.ts";
import { describeImage } from "../../schemas/fleet/wording.ts";
import { formatAmount } from "../../schemas/values/scalars.ts";
import { formatDuration, formatTime } from "../../schemas/values/time.ts";
import { LimitUse } from "../deciders/limits.ts";
import { ownReportOf } from "../deciders/pass.ts";
import { lastWordOn } from "../deciders/permits.ts";
import { membersOfWave, obstacleTo, trialOf } from "../deciders/waves.ts";
import type { FleetState, Rows } from "../log/state.ts";
import { commitmentStatuses } from "./commitments.ts";
import { describeRollBack, leastAdvanced, wayBackOf } from "./roll-back.ts";
import type { Sighting } from "./rows.ts";

export class Brakes {
  readonly #refs: Map<string, string>;

  constructor(
    private readonly state: FleetState,
    private readonly sightings: readonly Sighting[],
  ) {
    const isShared = ({ problems }: Sighting) => problems.some(({ kind }) => kind === "DuplicateName");
    this.#refs = new Map(sightings.map((each) => [each.id, isShared(each) ? each.id : each.name]));
  }

  policy({ limits, by, atMs }: NonNullable<FleetState["facts"]["policy"]>): PolicyStatus {
    const permits = [...this.state.permits.values()];
    const statuses = limits.map((limit) => {
      const use = new LimitUse(this.state, limit, permits);
      const amount = (of: "nodes" | "clusters") =>
        limit[of] && { limit: formatAmount(limit[of]), allowed: use.allowed[of], inUse: use[of] };
      const selected = this.#managed(limit);
      const isBound = ({ id }: Sighting) =>
        this.state.members.has(id) && !use.unbound.some((member) => member.id === id);
      return {
        name: limit.name,
        selector: formatSelector(limit.selector),
        nodes: amount("nodes"),
        clusters: amount("clusters"),
        selected: selected.length,
        pending: selected.filter((each) => !isBound(each)).map(({ id }) => this.#ref(id)),
      };
    });
    const commitments = commitmentStatuses(this.state, (id) => this.#ref(id));
    return { by, at: formatTime(atMs), limits: statuses, commitments };
  }

  permits(): PermitStatus[] {
    return Array.from(this.state.permits.values(), (permit) => {
      const { state = "sent" as const, node } = lastWordOn(this.state, permit) ?? {};
      return {
        id: permit.id,
        cluster: this.#ref(permit.cluster),
        grantedAt: formatTime(permit.grantedAtMs),
        state,
        node,
      };
    });
  }

  /** A cluster whose clock is off would begin a dated freeze at the wrong time, unless the hub is there to tell it. */
  hasAcknowledged({ id, hasBegun }: Rows["freezes"], cluster: Sighting): boolean {
    const member = this.state.members.get(cluster.id);
    if (!hasBegun && cluster.problems.some(({ kind }) => kind === "ClockSkew")) return false;
    return (member && ownReportOf(this.state, member)?.freezes.includes(id)) ?? false;
  }

  freeze(freeze: Rows["freezes"]): FreezeStatus {
    const { id, reason, selector, hasBegun, fromMs, untilMs, timezone, by, atMs } = freeze;
    const refs = (acknowledged: boolean) =>
      this.#managed(freeze)
        .filter((cluster) => this.hasAcknowledged(freeze, cluster) === acknowledged)
        .map((cluster) => this.#ref(cluster.id));
    return {
      id,
      reason,
      selector: formatSelector(selector),
      state: hasBegun ? "active" : "scheduled",
      from: formatTime(fromMs ?? atMs),
      until: untilMs === undefined ? undefined : formatTime(untilMs),
      timezone,
      by,
      at: formatTime(atMs),
      acknowledged: refs(true),
      pending: refs(false),
    };
  }

  rollout(rollout: Rollout): RolloutStatus {
    const { spec, state, by, wave, phase, phaseAtMs, failures } = rollout;
    const isBack = state === "rolledBack";
    const wayOf = (member: Member) =>
      wayBackOf(this.state, rollout, member, this.sightings.find(({ id }) => id === member.id)?.figures);
    const wayOfAll = (members: Member[]) => (isBack ? leastAdvanced(members.map(wayOf)) : undefined);
    const clusterOf = (member: Member, isReached: boolean) => {
      const { nodes, updated } = (isBack ? undefined : trialOf(this.state, rollout, member)) ?? {};
      const toReplace = isBack && isReached ? wayOf(member).toReplace : undefined;
      const failed = failures.filter(({ cluster }) => cluster === member.name).length;
      return { cluster: this.#ref(member.id), nodes, updated, toReplace, failed };
    };
    const waves = spec.waves.map(({ name, selector, soakMs }, index): RolloutStatus["waves"][number] => {
      const present = ({ running: phase, halted: "halted", completed: "done", rolledBack: "rolledBack" } as const)[
        state
      ];
      const own = index > wave ? "pending" : index === wave || isBack ? present : "done";
      const members = membersOfWave(this.state, spec, index);
      return {
        name,
        selector: formatSelector(selector),
        soak: formatDuration(soakMs),
        state: own,
        rollBack: index > wave ? undefined : wayOfAll(members)?.stage,
        soakEndsAt: own === "soaking" ? formatTime(phaseAtMs + soakMs) : undefined,
        clusters: members.map((member) => clusterOf(member, index <= wave)),
      };
    });
    const [image, startedAt] = [describeImage(spec.terms), formatTime(rollout.startedAtMs)];
    const way = wayOfAll(spec.waves.slice(0, wave + 1).flatMap((_, index) => membersOfWave(this.state, spec, index)));
    return {
      name: spec.name,
      image,
      state,
      rollBack: way?.stage,
      message: way ? describeRollBack(rollout, way) : this.#messageOf(rollout, waves[wave]),
      by,
      startedAt,
      wave,
      waves,
      failures,
    };
  }

  #messageOf(rollout: Rollout, wave: RolloutStatus["waves"][number] | undefined): string {
    if (rollout.state === "completed") return "Every wave runs the image, and stays pinned to it";
    if (rollout.state === "halted") return `Halted in wave ${wave?.name}: ${rollout.because}`;
    if (wave?.soakEndsAt) return `Wave ${wave.name} soaks until ${wave.soakEndsAt}`;
    const obstacle = obstacleTo(this.state, rollout);
    return `Wave ${wave?.name} is ${rollout.phase}${obstacle ? `: ${obstacle}` : ""}`;
  }

  /** Also those that take no orders, which no brake will ever reach, but none on which Kerf does not run. */
  #managed({ selector }: Pick<Rows["freezes"], "selector">): Sighting[] {
    return this.sightings.filter(
      (each) =>
        (each.mode === "manage" || each.freshness === "unreadable") &&
        !each.isRecorded &&
        each.head?.seq !== 0 &&
        selects(selector, each),
    );
  }

  #ref(id: string): string {
    return this.#refs.get(id) ?? id;
  }
}
