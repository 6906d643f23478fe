import { builtInCatalog, pollCatalog } from "../producers/catalog/index.ts";
import { resolveClasses } from "../producers/classes/index.ts";
import { pollLaunchTemplates } from "../producers/launch-templates.ts";
import { pollCrds } from "../producers/crds.ts";
import { pollInstances } from "../producers/instances.ts";
import { pollKarpenterLease } from "../producers/karpenter-lease.ts";
import { Mirror } from "../producers/mirror.ts";
import type { ProducerContext } from "../producers/producer.ts";
import { watchKind } from "../producers/watch.ts";
import { awaitedInstances } from "../projections/instances.ts";
import { entitiesOf, type State } from "../projections/state.ts";
import { WATCHED_KINDS } from "../schemas/observations.ts";
import type { AwsClients, Environment } from "./environment.ts";

function awsProducers(
  aws: AwsClients,
  { cluster, mode, logger }: Environment,
  state: State,
  context: ProducerContext,
): Promise<void>[] {
  return [
    pollInstances(
      aws.ec2,
      { cluster: cluster.name, known: state.instances.values(), awaited: () => awaitedInstances(state) },
      context,
    ),
    resolveClasses(
      aws.discovery,
      { cluster, classes: () => state.classes.values(), known: state.resolutions.values() },
      context,
    ),
    pollLaunchTemplates(
      aws.discovery,
      { cluster: cluster.name, known: state.templates.values().map(({ name }) => name) },
      context,
    ),
    pollCatalog(aws.catalog, state.facts.catalog, context, {
      fallBackToBuiltIn: mode === "observe",
      warn: (message) => logger.warn({}, message),
    }),
  ];
}

async function useBuiltInCatalog(state: State, context: ProducerContext): Promise<void> {
  if (!state.facts.catalog) context.emit([{ type: "CatalogObserved", data: await builtInCatalog() }]);
}

/** Runs every producer until the context's signal aborts. Each starts from what the log already holds. */
export async function runProducers(environment: Environment, state: State, context: ProducerContext): Promise<void> {
  const { kube, aws, mode } = environment;
  const watches = WATCHED_KINDS.map((kind) => {
    const rejected = state.rejected.values().filter((object) => object.kind === kind);
    return watchKind(kube, new Mirror(kind, entitiesOf(state, kind), rejected), context);
  });
  await Promise.all([
    ...watches,
    ...(aws ? awsProducers(aws, environment, state, context) : [useBuiltInCatalog(state, context)]),
    ...(mode === "manage"
      ? [pollKarpenterLease(kube, state.facts.karpenterLeases, context), pollCrds(kube, context)]
      : []),
  ]);
}
