import { offersOf } from "../../deciders/offers/index.ts";
import { SPOT_TO_SPOT_TYPES } from "../../deciders/search/rules.ts";
import type { State } from "../../projections/state.ts";
import { isEc2Class, type NodePool } from "../../schemas/objects/node-pool.ts";
import type { Offer } from "../../schemas/offer.ts";
import { settingOf } from "../../schemas/settings.ts";
import { amountOf, formatQuantity } from "../../schemas/values/resources.ts";
import { counted } from "../../schemas/values/text.ts";
import { formatDuration } from "../../schemas/values/time.ts";
import { lintStaticLimit, lintStaticSize } from "./static-pools.ts";
import type { Found } from "./workloads.ts";

function* ofTimers({ facts }: State, pool: NodePool): Generator<Found, void, undefined> {
  const { consolidateAfter, consolidationPolicy, template } = pool;
  const where = {
    rule: "NeverConsolidates",
    object: `NodePool ${pool.name}`,
    field: "spec.disruption.consolidateAfter",
  } as const;
  if (consolidateAfter === "Never") {
    if (typeof settingOf(facts.settings, pool, "emptyAfter") === "number") return;
    const message = `Never keeps even empty nodes, whatever consolidationPolicy (${consolidationPolicy}) says.`;
    yield { ...where, message, fix: "To keep only the nodes that run pods, set a duration and WhenEmpty." };
  } else if (typeof template.expireAfter === "number" && template.expireAfter <= consolidateAfter) {
    const message = `A node expires after ${formatDuration(template.expireAfter)}, before it can have been quiet for ${formatDuration(consolidateAfter)}.`;
    yield { ...where, message, fix: "Lower it, or raise spec.template.spec.expireAfter." };
  }
}

function* ofOffers(pool: NodePool, offers: readonly Offer[]): Generator<Found, void, undefined> {
  const object = `NodePool ${pool.name}`;
  for (const [name, limit] of Object.entries(pool.limits)) {
    const field = `spec.limits.${name}`;
    const amounts = new Set(offers.map(({ capacity }) => (name === "nodes" ? 1 : amountOf(capacity, name))));
    const least = Math.min(...amounts);
    // A limit of zero is the usual way to switch a pool, or a resource, off.
    if (limit > 0 && limit < least) {
      const message = `${formatQuantity(name, limit)} is less than the pool's smallest node has (${formatQuantity(name, least)}), so it launches nothing. Limits count capacity, not requests.`;
      yield { rule: "LimitTooLow", object, field, message, fix: "Raise it, and check its unit." };
    } else if (limit > 0 && Math.max(...amounts) === 0) {
      const message = "No instance type of this pool has that resource, so it limits nothing.";
      const fix = "Name the resource as Nodes do, such as cpu, memory or nvidia.com/gpu.";
      yield { rule: "LimitOnNothing", object, field, message, fix };
    }
  }
  yield* lintStaticSize(pool, offers);

  const spotTypes = new Set(
    offers.filter(({ capacityType }) => capacityType === "spot").map((offer) => offer.instanceType),
  );
  const isRepacked =
    pool.replicas === undefined && pool.consolidationPolicy !== "WhenEmpty" && pool.consolidateAfter !== "Never";
  if (isRepacked && spotTypes.size > 0 && spotTypes.size < SPOT_TO_SPOT_TYPES) {
    yield {
      rule: "NarrowSpot",
      object,
      field: "spec.template.spec.requirements",
      message: `They allow ${counted(spotTypes.size, "spot type")}. To replace a spot node with a cheaper one takes ${SPOT_TO_SPOT_TYPES} to choose from, so that never happens.`,
      fix: "Allow more families, generations or sizes.",
    };
  }
}

export function* lintPool(state: State, pool: NodePool): Generator<Found, void, undefined> {
  const { nodeClassRef } = pool.template;
  const object = `NodePool ${pool.name}`;
  if (pool.replicas === undefined) yield* ofTimers(state, pool);
  else yield* lintStaticLimit(pool);
  if (!isEc2Class(nodeClassRef)) return;
  // A source with no class at all may just have left them out.
  if (state.classes.size > 0 && !state.classes.has(nodeClassRef.name)) {
    const message = `There is no EC2NodeClass ${nodeClassRef.name}, so the pool launches nothing.`;
    const field = "spec.template.spec.nodeClassRef.name";
    return yield { rule: "ClassUnusable", object, field, message, fix: "Create it, or name one that exists." };
  }
  const found = offersOf(state, pool);
  if ("offers" in found) return yield* ofOffers(pool, found.offers);
  if (found.problem !== "NoInstanceType") return;
  const message = `The pool can launch nothing: ${found.detail}.`;
  const fix = "Correct or widen them. If the types are newer than the catalogue, give --catalog.";
  yield { rule: "NoInstanceType", object, field: "spec.template.spec.requirements", message, fix };
}

export function* lintUnusable({ classes, pools, rejected }: State): Generator<Found, void, undefined> {
  for (const { name, unsupported } of classes.values())
    for (const { field, message } of unsupported)
      yield {
        rule: "ClassUnusable",
        object: `EC2NodeClass ${name}`,
        field,
        message: `${message.startsWith('"') ? "" : "It "}${message}, so under Kerf the class launches nothing.`,
        fix: "Change or remove the field before Kerf manages the cluster.",
      };
  for (const { name, badBudget, badSetting } of pools.values())
    for (const { field, message } of [badBudget, badSetting].filter((problem) => problem !== undefined))
      yield {
        rule: "Unreadable",
        object: `NodePool ${name}`,
        field,
        message: `It ${message}. Until it can be read, the pool launches nodes but gives up none by choice.`,
        fix: "Correct the field.",
      };
  for (const { name, droppedKeys = [] } of classes.values())
    for (const { field, message } of droppedKeys) {
      const fix = "Correct the key, or remove it if the nodes should stay as Karpenter makes them.";
      yield { rule: "DroppedSetting", object: `EC2NodeClass ${name}`, field, message: `It ${message}.`, fix };
    }
  for (const { kind, key, problem } of rejected.values())
    yield {
      rule: "Unreadable",
      object: `${kind} ${key}`,
      field: problem.field,
      message: `It ${problem.message}. Until it can be read, nothing that it bears on is disrupted.`,
      fix: "Correct the field.",
    };
}
