import type { Foldable } from "../../projections/fold.ts";
import { commandId, type Command } from "../../schemas/commands/index.ts";
import { describeReason } from "../../schemas/reasons/wording.ts";
import type { EndPlan, Repack } from "../../schemas/repack.ts";
import { toDollars } from "../../schemas/values/scalars.ts";
import { optionalDollars } from "../money.ts";
import { launchView } from "../plan.ts";
import type { Sieve } from "../sift.ts";

/** `id` is absent for a plan that was made just now. */
interface Told {
  repack: Repack;
  id?: string;
  advice?: boolean;
  end?: EndPlan & { atMs: number };
}

function statusOf({ id, advice, end }: Told) {
  if (id === undefined) return "proposed";
  if (advice) return "advice";
  if (!end) return "running";
  return end.because ? "abandoned" : "done";
}

/** The evidence for a plan. */
export function planAccountOf(told: Told) {
  const { id, repack, end } = told;
  return {
    commandId: id,
    status: statusOf(told),
    endedBecause: end?.because && describeReason(end.because, end.atMs),
    nodePool: repack.pool,
    remove: repack.remove.map(({ node }) => node),
    launch: repack.launch.map(launchView),
    predictedSavingPerHour: toDollars(repack.savingMicros),
    realisedSavingPerHour: optionalDollars(end?.realisedMicros),
    moves: repack.moves,
    alternatives: repack.alternatives.map(({ savingMicros, ...rest }) => ({
      ...rest,
      savingPerHour: toDollars(savingMicros),
    })),
  } as const;
}
export type PlanAccount = ReturnType<typeof planAccountOf>;

/** The plan among commands that were made just now, if one is of interest. */
export function proposedPlan(commands: readonly Command[], isOfInterest: (repack: Repack) => boolean) {
  const repack = commands.filter((command) => command.type === "Repack").find(isOfInterest);
  return repack && planAccountOf({ repack });
}

const planField = (id: string): string => `"plan":"${id}"`;

/** Finds the last recorded plan of interest, and how it ended. */
export class PlanFinder {
  #told: Told | undefined;

  /** A plan's end names only the plan, so the sieve takes that name while the plan runs. */
  constructor(
    private readonly isOfInterest: (repack: Repack, id: string) => boolean,
    private readonly sieve?: Sieve,
  ) {}

  get isRunning(): boolean {
    return this.#told !== undefined && statusOf(this.#told) === "running";
  }

  get account(): PlanAccount | undefined {
    return this.#told && planAccountOf(this.#told);
  }

  add({ type, data, atMs }: Foldable): void {
    if (type !== "Decision") return;
    data.commands.forEach((command, index) => {
      const id = commandId(data.sawSeq, index);
      if (command.type === "Repack" && this.isOfInterest(command, id)) {
        this.#told = { repack: command, id, advice: data.advice };
        if (!data.advice) this.sieve?.texts.add(planField(id));
      }
      if (command.type !== "EndPlan") return;
      this.sieve?.texts.delete(planField(command.plan));
      if (command.plan === this.#told?.id) this.#told.end = { ...command, atMs };
    });
  }
}
