import { liveKarpenter, staleness } from "../../deciders/core/standstill.ts";
import { pricesAreEstimated } from "../../projections/cost.ts";
import { machinesOf } from "../../projections/machines.ts";
import type { State } from "../../projections/state.ts";
import { wasteByBlocker } from "../../projections/waste.ts";
import { avoidedZonesOf } from "../../projections/zones.ts";
import { HOUR, SECOND } from "../../schemas/values/time.ts";
import { isAlert, subjectKey } from "../../schemas/verdicts.ts";
import { VERSION } from "../../schemas/version.ts";
import type { Controller } from "../controller.ts";
import { readinessOf } from "../readiness.ts";
import { BILL_GAUGES } from "./bill-gauges.ts";
import type { GaugeSpec } from "./gauges.ts";

export const PROCESS_GAUGES: GaugeSpec<Controller>[] = [
  { name: "kerf_build_info", help: "Always 1.", labels: ["version"], read: (_, add) => add(1, { version: VERSION }) },
  {
    name: "kerf_writer",
    help: "1 while this process writes the log.",
    read: ({ role }, add) => add(Number(role === "writer")),
  },
  {
    name: "kerf_ready",
    help: "1 while /readyz passes.",
    read: (controller, add) => add(Number(readinessOf(controller).ready)),
  },
  {
    name: "kerf_lifeboat",
    help: "1 while this process writes a lifeboat log, because Kafka cannot be reached.",
    read: ({ isInLifeboat }, add) => add(Number(isInLifeboat)),
  },
  {
    name: "kerf_damaged_logs",
    help: "Damaged logs that were set aside and are still there, and the present one if it is damaged.",
    read: ({ damagedLogs }, add) => add(damagedLogs),
  },
  {
    name: "kerf_clock_skew_seconds",
    help: "How far a clock is ahead of Kerf's time.",
    labels: ["clock"],
    read({ clock: { skews } }, add) {
      add(skews.host / SECOND, { clock: "host" });
      if (skews.reference !== undefined) add(skews.reference / SECOND, { clock: "api-server" });
    },
  },
];

export const STATE_GAUGES: GaugeSpec<State>[] = [
  { name: "kerf_log_sequence", help: "The last record folded.", read: ({ seq }, add) => add(seq) },
  {
    name: "kerf_log_timestamp_seconds",
    help: "The time of the last record folded.",
    read: ({ nowMs }, add) => add(nowMs / SECOND),
  },
  {
    name: "kerf_clock_stepped",
    help: "1 for an hour after the log's time was corrected.",
    read: ({ facts, nowMs }, add) => add(Number(nowMs - (facts.clockSteppedAtMs ?? -Infinity) < HOUR)),
  },
  {
    name: "kerf_log_behind_seconds",
    help: "How long observations waited to be written, at the last tick.",
    read: ({ facts }, add) => add(facts.behindMs / SECOND),
  },
  {
    name: "kerf_view_stale",
    help: "1 while a lost source or a slow log keeps Kerf from disrupting.",
    read: (state, add) => add(Number(staleness(state) !== undefined)),
  },
  {
    name: "kerf_standing_down",
    help: "1 while a manager does nothing because Karpenter is live.",
    read: (state, add) => add(Number(liveKarpenter(state) !== undefined)),
  },
  {
    name: "kerf_zone_avoided",
    help: "1 for each zone that is shifted away from, or of which EC2 does not answer.",
    labels: ["zone"],
    read(state, add) {
      for (const zone of avoidedZonesOf(state)) add(1, { zone });
    },
  },
  {
    name: "kerf_source_lost",
    help: "1 for each source that is not being heard from.",
    labels: ["source"],
    read({ lost }, add) {
      for (const { source } of lost.values()) add(1, { source });
    },
  },
  {
    name: "kerf_verdicts",
    help: "Objects by their recorded verdict.",
    labels: ["kind", "verdict", "reason"],
    read({ verdicts }, add) {
      for (const { subject, verdict } of verdicts.values())
        add(1, { kind: subject.kind, verdict: verdict.verdict, reason: verdict.reason.kind });
    },
  },
  {
    name: "kerf_alerts",
    help: "Verdicts that somebody should look at.",
    labels: ["kind", "reason"],
    read({ verdicts }, add) {
      for (const { subject, verdict } of verdicts.values())
        if (isAlert(verdict)) add(1, { kind: subject.kind, reason: verdict.reason.kind });
    },
  },
  {
    name: "kerf_overdue_nodes",
    help: "Nodes past their expiry that time alone will not replace.",
    labels: ["nodepool"],
    read(state, add) {
      for (const { subject, poolName = "" } of machinesOf(state)) {
        const verdict = state.verdicts.get(subjectKey(subject))?.verdict;
        if (verdict && (verdict.due ?? verdict.reason).kind === "Expired" && isAlert(verdict))
          add(1, { nodepool: poolName });
      }
    },
  },
  {
    name: "kerf_pod_longest_wait_seconds",
    help: "How long the pod that has waited longest for a node has been unschedulable.",
    read: ({ waiting, nowMs }, add) =>
      add(waiting.values().reduce((longest, { sinceMs }) => Math.max(longest, nowMs - sinceMs), 0) / SECOND),
  },
  {
    name: "kerf_removals",
    help: "Removals under way.",
    labels: ["step"],
    read({ removals }, add) {
      for (const { step } of removals.values()) add(1, { step });
    },
  },
  { name: "kerf_launches", help: "Launches under way.", read: ({ launches }, add) => add(launches.size) },
  ...BILL_GAUGES,
  {
    name: "kerf_prices_estimated",
    help: "1 while Kerf chooses by estimated prices, or some node's price is one.",
    read: (state, add) => add(Number(pricesAreEstimated(state))),
  },
  {
    name: "kerf_waste_dollars_per_hour",
    help: "Underuse: the price of the idle share of the nodes that each kind of blocker holds.",
    labels: ["blocker"],
    read(state, add) {
      for (const { kind, perHour } of wasteByBlocker(state)) add(perHour, { blocker: kind });
    },
  },
];
