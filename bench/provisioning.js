// Times the planner, and compares the price of its plans with a lower bound. Run it with `npm run bench`.
import assert from "node:assert/strict";
import { offersOf } from "../dist/deciders/offers/index.js";
import { DEFAULT_PLAN_STEPS, planPods } from "../dist/deciders/scheduling/plan.js";
import { builtInCatalog } from "../dist/producers/catalog/index.js";
import { Mirror } from "../dist/producers/mirror.js";
import { fold } from "../dist/projections/fold.js";
import { emptyState } from "../dist/projections/state.js";
import { assignmentBound, patternBound } from "./support/bounds.js";
import { manyShapes, scaleOut } from "./support/workloads.js";

const RESOURCES = ["cpu", "memory", "pods"];
const ON_DEMAND = { key: "karpenter.sh/capacity-type", operator: "In", values: ["on-demand"] };
const SIX_FAMILIES = [
  ON_DEMAND,
  { key: "karpenter.k8s.aws/instance-family", operator: "In", values: ["c6a", "m6a", "r6a", "c6i", "m6i", "r6i"] },
  { key: "karpenter.k8s.aws/instance-cpu", operator: "Lt", values: ["33"] },
];
const catalog = await builtInCatalog();

/** An empty cluster with one pool, and a pending pod for each item. */
function stateWith(requirements, items) {
  const state = emptyState();
  const see = (event) => fold(state, { ...event, cluster: "bench", seq: state.seq + 1, atMs: 0 });
  see({ type: "CatalogObserved", data: catalog });
  const nodeClassRef = { group: "karpenter.k8s.aws", kind: "EC2NodeClass", name: "default" };
  const spec = { template: { spec: { nodeClassRef, requirements } } };
  const pool = { apiVersion: "karpenter.sh/v1", kind: "NodePool", metadata: { name: "default" }, spec };
  new Mirror("NodePool", [], []).upsert(pool).forEach(see);
  const pods = new Mirror("Pod", [], []);
  for (const [shape, { count, size }] of items.entries()) {
    const containers = [{ name: "main", resources: { requests: { cpu: `${size[0]}m`, memory: `${size[1]}` } } }];
    for (let replica = 0; replica < count; replica++) {
      const name = `app-${shape}-${replica}`;
      const metadata = { name, uid: name, namespace: "default", labels: { app: `app-${shape}` } };
      pods.upsert({ apiVersion: "v1", kind: "Pod", metadata, spec: { containers } }).forEach(see);
    }
  }
  assert.deepEqual(state.rejected.values(), []);
  return state;
}

/** A plan that drops a pod or overfills a node would look cheap. */
function checkPlan({ launches }, pods) {
  assert.equal(new Set(launches.flatMap((launch) => launch.pods)).size, pods.length, "Every pod has a node");
  for (const { offer, pods: held } of launches) {
    for (const resource of RESOURCES) {
      const requested = held.reduce((sum, pod) => sum + pod.shape.requests[resource], 0);
      assert.ok(requested <= offer.allocatable[resource], `${offer.instanceType} has room for its ${resource}`);
    }
  }
}

/** The time covers building the pool's offers and planning, from a state that has cached nothing. */
function measure(requirements, items, lowerBound) {
  const state = stateWith(requirements, items);
  const [pool] = state.pools.values();
  const pods = state.pods.values();
  const [startMs, startCpu] = [performance.now(), process.cpuUsage()];
  const { offers } = offersOf(state, pool);
  const pools = [{ pool, offers, remainingLimits: {}, preferences: "steer" }];
  const plan = planPods({ state, pods, hosts: [], pools, steps: DEFAULT_PLAN_STEPS });
  const ms = performance.now() - startMs;
  const { user, system } = process.cpuUsage(startCpu);
  checkPlan(plan, pods);

  const binTypes = offers.map(({ priceMicros, allocatable }) => ({
    price: priceMicros,
    capacity: RESOURCES.map((resource) => allocatable[resource]),
  }));
  const priceMicros = plan.launches.reduce((sum, { offer }) => sum + offer.priceMicros, 0);
  const boundMicros = lowerBound({ items, binTypes });
  assert.ok(priceMicros >= boundMicros * (1 - 1e-5), "The bound is below the plan");
  return {
    types: new Set(offers.map((offer) => offer.instanceType)).size,
    nodes: plan.launches.length,
    ms: Math.round(ms),
    "CPU ms": Math.round((user + system) / 1000),
    "$/h": Number((priceMicros / 1e6).toFixed(2)),
    "bound $/h": Number((boundMicros / 1e6).toFixed(2)),
    "% over": Number((100 * (priceMicros / boundMicros - 1)).toFixed(2)),
  };
}

function report(title, seedCount, measureSeed) {
  console.log(title);
  const seeds = Array.from({ length: seedCount }, (_, at) => at + 1);
  console.table(Object.fromEntries(seeds.map((seed) => [`seed ${seed}`, measureSeed(seed)])));
}

report("10,000 pods of 200 shapes, on the whole catalogue on demand (the first run includes JIT warm-up)", 5, (seed) =>
  measure([ON_DEMAND], manyShapes(seed, { pods: 10_000, shapes: 200 }), assignmentBound),
);
report("600 pods of up to 7 shapes, on six families of up to 32 CPUs", 20, (seed) =>
  measure(SIX_FAMILIES, scaleOut(seed), patternBound),
);
