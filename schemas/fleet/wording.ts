import type { Commitment } from "../commitment.ts";
import type { ImageTerm } from "../objects/node-class.ts";
import { describeRefusal } from "../reasons/fleet-wording.ts";
import { formatAmount, toDollars } from "../values/scalars.ts";
import { counted, listed } from "../values/text.ts";
import { formatTime } from "../values/time.ts";
import type { Freeze } from "./freeze.ts";
import type { Orders } from "./orders.ts";
import type { Limit, Policy } from "./policy.ts";
import type { Change, FleetEvent, HubCommand, Reported } from "./records.ts";
import { formatSelector } from "./selector.ts";

export const NAMES_TOLD = 3;
const few = (names: readonly string[]): string => listed(names.slice(0, NAMES_TOLD), names.length);

export const describeImage = (terms: readonly ImageTerm[]): string =>
  few(terms.map(({ alias, id, name }) => alias ?? id ?? name ?? ""));

export function describeLimit({ name, nodes, clusters }: Limit): string {
  const amounts = [nodes && `nodes: ${formatAmount(nodes)}`, clusters && `clusters: ${formatAmount(clusters)}`];
  return `${name} (${amounts.filter(Boolean).join(", ")})`;
}

export const describeShare = ({ name, hourlyMicros }: Commitment): string =>
  `$${toDollars(hourlyMicros).toFixed(3)} an hour of ${name}`;

function describePolicy({ limits, commitments }: Policy): string {
  const shared = commitments ? `, which shares out ${few(commitments.map(describeShare))}` : "";
  return `Applied a policy with ${few(limits.map(describeLimit)) || "no limits"}${shared}`;
}

function describeFreeze({ id, reason, selector, fromMs, untilMs }: Freeze): string {
  const from = fromMs === undefined ? "" : ` from ${formatTime(fromMs)}`;
  const until = untilMs === undefined ? "" : ` until ${formatTime(untilMs)}`;
  return `Froze ${formatSelector(selector) || "every cluster"}${from}${until} as ${id}: ${reason}`;
}

export function describeAction(action: Change | HubCommand): string {
  switch (action.kind) {
    case "ApplyPolicy":
      return describePolicy(action.policy);
    case "SetShares":
      return `Gave ${action.cluster} ${few(action.shares.map(describeShare)) || "no share"}`;
    case "Freeze":
      return describeFreeze(action.freeze);
    case "Thaw":
      return `Thawed ${few(action.freezes)}`;
    case "StartRollout":
      return `Started rollout ${action.spec.name} of ${describeImage(action.spec.terms)}, in ${counted(action.spec.waves.length, "wave")}`;
    case "HaltRollout":
      return `Halted rollout ${action.rollout}: ${action.because}`;
    case "ResumeRollout":
      return `Resumed rollout ${action.rollout}`;
    case "RollBackRollout":
      return `Rolled back rollout ${action.rollout}: ${action.because}`;
    case "UnpinRollout":
      return `Took away the pins of rollout ${action.rollout}`;
    case "ReleasePermit":
      return `Released permit ${action.permit}`;
    case "ForgetCluster":
      return `Forgot cluster ${action.cluster}`;
    case "GrantPermit":
      return `Granted permit ${action.permit.id} to ${action.permit.cluster}`;
    case "EndPermit":
      return `Permit ${action.permit} ${action.used ? "has ended" : "expired unused"}`;
    case "RefusePermits":
      return `${action.cluster} ${action.refusal ? `waits: ${describeRefusal(action.refusal)}` : "waits no longer"}`;
    case "BeginFreeze":
      return `Freeze ${action.freeze} has begun`;
    case "EndFreeze":
      return `Freeze ${action.freeze} has run out`;
    case "NoteBaselines":
      return `Noted the images that ${few([...new Set(action.baselines.map(({ cluster }) => cluster))])} had before rollout ${action.rollout}`;
    case "NoteFailures":
      return `Under rollout ${action.rollout}, ${few(action.failures.map(({ node, instanceId }) => node ?? instanceId))} failed`;
    case "AdvanceRollout":
      return `Wave ${action.wave + 1} of rollout ${action.rollout} is ${action.phase}`;
    case "CompleteRollout":
      return `Rollout ${action.rollout} is complete`;
  }
}

const describeOrders = ({ limits, permits, freezes, pins, commitments }: Orders): string =>
  [
    counted(limits.length, "limit"),
    counted(permits.length, "permit"),
    counted(freezes.length, "freeze"),
    counted(pins.length, "pin"),
    ...(commitments?.shares.map(describeShare) ?? []),
  ].join(", ");

const describeMember = ({ id, silent, report }: Reported): string =>
  silent ? `${id} is silent` : `${id} holds ${counted(report.permits.length, "permit")}, and wants ${report.wanted}`;

export function summarizeFleetEvent({ type, data }: FleetEvent): string {
  switch (type) {
    case "FleetOrdersObserved":
      return data.orders ? describeOrders(data.orders) : `no orders, join: ${data.join}`;
    case "HubStarted":
      return `Kerf ${data.version}`;
    case "FleetChanged":
      return `${data.by}: ${describeAction(data.change)}`;
    case "ClusterReported":
      return describeMember(data);
    case "FootprintReported":
      return `${data.name} takes no orders, and runs ${data.usages.reduce((sum, { count }) => sum + count, 0)} on demand`;
    case "HubTick":
      return "";
    case "HubDecision":
      return few(data.commands.map(describeAction));
  }
}
