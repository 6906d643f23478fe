import { CircleCheck } from "lucide-react";
import type { PoolView } from "../../../schemas/api/cluster.ts";
import type { PlanAction, PlanView } from "../../../schemas/api/plan.ts";
import { MINUTE, SECOND } from "../../../schemas/values/time.ts";
import { useRewind } from "../../address.ts";
import { Badge } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { Facts } from "../../components/figures.tsx";
import { NodeLinks } from "../../components/moments.tsx";
import { Names } from "../../components/names.tsx";
import { Placeholder } from "../../components/states.tsx";
import { List } from "../../components/table.tsx";
import { dollars, monthly, plural, price } from "../../format.ts";
import { lookOfDisruption } from "../../looks.ts";

const change = (perHour: number): string => `${monthly(Math.abs(perHour))} a month ${perHour < 0 ? "less" : "more"}`;

function costOf({ costPerHour: { before, after, afterPlans = after }, pricesEstimated }: PlanView): string {
  if (before === undefined || afterPlans === undefined)
    return "The cost after is unknown, as a node has no known price";
  const rate = (perHour: number | undefined) => `${price(perHour, pricesEstimated)}/h`;
  const then =
    afterPlans === after
      ? `${rate(after)} after`
      : `${rate(after)} after the first wave, ${rate(afterPlans)} after the last`;
  return `${rate(before)} now, ${then}${afterPlans === before ? "" : ` (${change(afterPlans - before)})`}`;
}

/** Alike ones are counted together. */
function launchesOf(launches: PlanAction["launch"]): string[] {
  const alike = Map.groupBy(
    launches,
    ({ instanceType, capacityType, zone, pricePerHour, priceEstimated, marginalPerHour }) =>
      `${instanceType} (${capacityType}, ${zone}, ${price(pricePerHour, priceEstimated)}/h${marginalPerHour === undefined ? "" : `, adds ${dollars(marginalPerHour)}`})`,
  );
  return Array.from(alike, ([words, { length }]) => `${length} × ${words}`);
}

function Action({ action }: { action: PlanAction }) {
  const { reason, remove, removeNodeClaims, removeInstances, launch, plan, evictions } = action;
  const now = [remove, removeNodeClaims].find(({ length }) => length === removeInstances.length) ?? removeInstances;
  const { removeLater = [], evictions: inAll = evictions } = plan ?? {};
  const waiting = launch.reduce((sum, { pods }) => sum + pods.length, 0);
  const summary = [
    now.length > 0 ? plural(inAll, "eviction") : waiting > 0 && `For ${plural(waiting, "pod")}`,
    plan && plan.savingPerHour !== 0 && change(-plan.savingPerHour),
  ];
  return (
    <li className="tight">
      <div className="row">
        <Badge {...lookOfDisruption(reason)} />
        <span className="muted">{summary.filter(Boolean).join(" · ")}</span>
      </div>
      <Facts
        facts={[
          ["Would launch", launch.length > 0 && <Names names={launchesOf(launch)} first={3} />],
          ["Would remove", now.length > 0 && <NodeLinks names={now} />],
          ["In later waves", removeLater.length > 0 && <NodeLinks names={removeLater} />],
        ]}
      />
    </li>
  );
}

/** When the next nodes' waits end. Those that end within a minute of each other are taken together. */
function nextTurnMs(pools: readonly PoolView[]): number | undefined {
  const times = pools
    .flatMap(({ zones }) => zones.flatMap(({ nodes }) => nodes.flatMap(({ until }) => until ?? [])))
    .map(Date.parse)
    .sort((a, b) => a - b);
  return times.findLast((atMs) => atMs <= (times[0] ?? 0) + MINUTE);
}

export function Plan({ plan, pools }: { plan: PlanView; pools: readonly PoolView[] }) {
  const [nextMs, rewind] = [nextTurnMs(pools), useRewind()];
  const later = nextMs !== undefined && (
    <button className="button" onClick={() => rewind(nextMs + SECOND)}>
      Plan for when the next wait ends
    </button>
  );
  return (
    <Card title="Plan" note={costOf(plan)} flush>
      {plan.commands.length === 0 && (
        <Placeholder icon={CircleCheck} title="Kerf would start nothing now" actions={later}>
          Open a node to see why it stays, and until when.
        </Placeholder>
      )}
      <List rows={plan.commands} first={3}>
        {(action, index) => <Action key={index} action={action} />}
      </List>
    </Card>
  );
}
