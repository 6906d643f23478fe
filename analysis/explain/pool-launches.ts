/** The nodes that were launched in one pool, and why. */
import { offeringOf, priceOf } from "../../projections/cost.ts";
import type { Foldable } from "../../projections/fold.ts";
import { isInitialized, type Machine } from "../../projections/machines.ts";
import { isManaging, type State } from "../../projections/state.ts";
import type { PoolLaunch } from "../../schemas/accounts.ts";
import { commandId, type CommandOf } from "../../schemas/commands/index.ts";
import { POOL_STAMP } from "../../schemas/digests.ts";
import type { PlannedNode } from "../../schemas/launch.ts";
import { bufferOfChunk } from "../../schemas/objects/buffer.ts";
import type { NodeClaim } from "../../schemas/objects/node-claim.ts";
import { toDollars } from "../../schemas/values/scalars.ts";
import { counted, listed } from "../../schemas/values/text.ts";
import { formatTime } from "../../schemas/values/time.ts";
import { LABEL } from "../../schemas/well-known.ts";
import { optionalDollars } from "../money.ts";
import { launchedLater } from "../plan.ts";
import type { Sieve } from "../sift.ts";
import { few } from "../summaries.ts";

type Entry = Omit<PoolLaunch, "at" | "status"> & { atMs: number; isCancelled?: boolean };

const TEXTS = [
  '"type":"Provision"',
  '"type":"Repack"',
  '"type":"CancelLaunch"',
  '"action":"LaunchInstance ',
  '"reason":"DisruptionLaunching"',
];

function purposeOf({ replica, replaces, pods }: PlannedNode): string {
  if (replica) return replaces === undefined ? "As one of its replicas" : `As a replica, in place of ${replaces}`;
  const buffers = [...new Set(pods.flatMap((pod) => bufferOfChunk(pod) ?? []))];
  const real = pods.filter((pod) => bufferOfChunk(pod) === undefined);
  const needs = [
    ...(real.length > 0 ? [`${counted(real.length, "pod")} with no room (${few(real, 1)})`] : []),
    ...(buffers.length > 0 ? [`CapacityBuffer ${few(buffers, 2)}`] : []),
  ];
  return `For ${listed(needs) || "pods that were expected"}`;
}

const purposeOfPlan = ({ remove }: CommandOf<"Repack">): string =>
  `In a plan to replace ${counted(remove.length, "node")} (${listed([...new Set(remove.map(({ reason }) => reason.kind))])})`;

export class PoolLaunches {
  readonly #entries = new Map<string, Entry>();
  /** The purposes of plans that have launches still to come. */
  readonly #plans = new Map<string, string>();
  readonly #claimText: string;

  constructor(
    private readonly pool: string,
    private readonly sieve: Sieve,
    state: State,
  ) {
    this.#claimText = `"${LABEL.nodePool}":${JSON.stringify(pool)}`;
    for (const text of TEXTS) sieve.texts.add(text);
    sieve.types.add("WriterStarted");
    this.#watchClaims(!isManaging(state));
  }

  add(record: Foldable): void {
    const { type, data, atMs } = record;
    if (type === "WriterStarted") this.#watchClaims(data.mode !== "manage");
    if (type === "NodeClaimObserved" && this.sieve.texts.has(this.#claimText)) this.#noteClaim(data, atMs);
    if (type === "Decision" && !data.advice) this.#noteDecision(record);
    if (type === "Outcome" && data.launch?.instance) {
      // EC2 chooses among the types that it is offered, so the price of the first no longer holds.
      const { instanceType, zone } = data.launch.instance;
      const entry = this.#entries.get(data.action.slice(data.action.indexOf(" ") + 1));
      if (entry && entry.instanceType !== instanceType) entry.pricePerHour = undefined;
      if (entry) Object.assign(entry, { instanceType, zone });
    }
    if (type === "KarpenterEventObserved" && data.reason === "DisruptionLaunching") {
      const entry = this.#entries.get(data.subject.name);
      if (entry) entry.why = `By Karpenter, to replace other nodes (${data.message.split(": ").at(-1) ?? ""})`;
    }
  }

  /** Oldest first. `machines` are those that the pool has now. */
  listIn(state: State, machines: readonly Machine[]): PoolLaunch[] {
    const byClaim = new Map(machines.map((machine) => [machine.claim?.name, machine]));
    for (const { claim } of machines) if (claim) this.#noteClaim(claim, state.nowMs);
    const sorted = [...this.#entries.values()].sort((a, b) => a.atMs - b.atMs);
    return sorted.map(({ atMs, isCancelled, ...entry }) => {
      const machine = byClaim.get(entry.nodeClaim);
      const offering = machine && offeringOf(machine);
      const isThere = machine !== undefined || state.launches.has(entry.nodeClaim);
      const standing = machine && isInitialized(machine) ? "running" : "launching";
      return {
        at: formatTime(atMs),
        ...entry,
        ...(offering && {
          instanceType: offering.instanceType,
          pricePerHour: optionalDollars(priceOf(state, machine)),
        }),
        status: isCancelled ? "cancelled" : isThere ? standing : "gone",
      };
    });
  }

  /** Kerf's own launches are in its decisions. Those of others show only in claims, which are many times as long. */
  #watchClaims(isWanted: boolean): void {
    if (isWanted) this.sieve.texts.add(this.#claimText);
    else this.sieve.texts.delete(this.#claimText);
  }

  #noteClaim({ name, labels, annotations, createdAtMs }: NodeClaim, seenAtMs: number): void {
    const known = this.#entries.get(name);
    if (labels[LABEL.nodePool] !== this.pool || known?.commandId !== undefined) return;
    // Kerf stamps the claims that it takes over as well, so a stamp does not say who launched one.
    const isStamped = POOL_STAMP in annotations;
    this.#entries.set(name, {
      atMs: createdAtMs ?? seenAtMs,
      nodeClaim: name,
      by: isStamped ? undefined : "karpenter",
      why: isStamped ? "Before this source begins" : "By Karpenter",
      boughtAhead: false,
      ...known,
      instanceType: labels[LABEL.instanceType],
      zone: labels[LABEL.zone],
      capacityType: labels[LABEL.capacityType],
    });
  }

  #noteDecision({ data: { commands, sawSeq }, atMs }: Extract<Foldable, { type: "Decision" }>): void {
    commands.forEach((command, index) => {
      const cancelled =
        command.type === "CancelLaunch" && command.because !== "overdue" && this.#entries.get(command.claim);
      if (cancelled) cancelled.isCancelled = true;
      if (command.type !== "Provision" && command.type !== "Repack") return;
      const plan = command.type === "Repack" ? commandId(sawSeq, index) : command.plan;
      if (command.type === "Repack") this.#plans.set(commandId(sawSeq, index), purposeOfPlan(command));
      const later = launchedLater(command);
      for (const planned of command.launch) {
        if (planned.pool !== this.pool || later.includes(planned)) continue;
        const { instanceType, zone, capacityType, priceMicros } = planned.offer;
        this.#entries.set(planned.claim, {
          atMs,
          nodeClaim: planned.claim,
          ...{ instanceType, zone, capacityType },
          pricePerHour: toDollars(priceMicros),
          by: "kerf",
          why: plan === undefined ? purposeOf(planned) : (this.#plans.get(plan) ?? "In a plan to replace nodes"),
          boughtAhead: planned.ahead === true,
          commandId: plan ?? commandId(sawSeq, index),
        });
      }
    });
  }
}
