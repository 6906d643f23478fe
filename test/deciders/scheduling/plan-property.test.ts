import fc from "fast-check";
import { expect, test } from "vitest";
import { daemonsDue } from "../../../deciders/scheduling/daemons.ts";
import { hostOfOffer } from "../../../deciders/scheduling/host.ts";
import { Placement } from "../../../deciders/scheduling/placement.ts";
import { Rejection } from "../../../schemas/reasons/rejections.ts";
import { LABEL } from "../../../schemas/well-known.ts";
import {
  about,
  bootingHosts,
  FAMILY,
  GI,
  host,
  HOSTNAME,
  is,
  plan,
  pool,
  replicas,
  spreadOver,
  stateWith,
  withVolume,
  ZONE,
} from "./support.ts";

const { constantFrom: oneOf, record, array, integer } = fc;
const rarely = (arbitrary) => fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary });
const APPS = ["a", "b", "c", "d", "e"];
const TAINT = { key: "team", effect: "NoSchedule" };
const key = oneOf(ZONE, HOSTNAME, LABEL.capacityType);
const terms = rarely(
  fc
    .tuple(oneOf(...APPS), key, oneOf(undefined, undefined, 50))
    .map(([app, each, weight]) => [about(app, each, { weight })]),
);

const workload = record({
  count: integer({ min: 1, max: 12 }),
  volumeZone: rarely(oneOf("a", "b")),
  spread: rarely(record({ key, maxSkew: oneOf(1, 2), required: oneOf(true, true, false) })),
  rules: record({
    cpu: oneOf(100, 500, 1000, 3000, 7000),
    memory: oneOf(GI, 3 * GI, 20 * GI),
    tolerations: oneOf([], [{ operator: "Exists" }]),
    nodeSelector: rarely(oneOf({ [ZONE]: "b" }, { [FAMILY]: "m" }, { team: "blue" })),
    preferredNodeAffinity: rarely(
      oneOf(is(ZONE, "c"), is(FAMILY, "r")).map((each) => [{ weight: 5, term: { labels: [each] } }]),
    ),
    hostPorts: rarely(oneOf([{ port: 80, protocol: "TCP" }])),
    podAffinity: terms,
    podAntiAffinity: terms,
  }),
});

const poolOptions = record({
  weight: oneOf(0, 0, 10),
  zones: oneOf(["a", "b", "c"], ["a", "b"]),
  capacityTypes: oneOf(["on-demand"], ["on-demand", "spot"]),
  taints: oneOf([], [], [TAINT]),
  remainingLimits: oneOf({}, {}, { cpu: 20_000 }, { nodes: 3 }, { cpu: 40_000, memory: 100 * GI }),
  requirements: oneOf([], [is("team", "red", "blue")], [{ key: FAMILY, operator: "Exists", values: [], minValues: 2 }]),
  preferences: oneOf("steer", "steer", "respect"),
});

const scenario = record({
  workloads: array(workload, { minLength: 1, maxLength: APPS.length }),
  pools: array(poolOptions, { minLength: 1, maxLength: 3 }),
  nodes: array(
    record({ zone: oneOf("a", "b"), cpu: oneOf(1000, 8000), app: oneOf(...APPS), closed: oneOf(false, false, true) }),
    { maxLength: 3 },
  ),
  daemons: oneOf({}, { logs: { cpu: 200 } }, { logs: { cpu: 900, nodeSelector: { [FAMILY]: "c" } } }),
});

function build({ workloads, pools, nodes, daemons }) {
  const state = stateWith({ daemons });
  const pods = workloads.flatMap(({ count, volumeZone, spread, rules }, at) => {
    const { key, ...more } = spread ?? {};
    const made = replicas(APPS[at], count, { ...rules, spread: spread && [spreadOver(APPS[at], key, more)] });
    return volumeZone ? made.map((each) => withVolume(state, each, volumeZone)) : made;
  });
  const hosts = nodes.map(({ app, ...rest }, at) => host(`n${at}`, { ...rest, pods: replicas(app, 1, { cpu: 100 }) }));
  return { state, pods, hosts, pools: pools.map((options, at) => pool(`p${at}`, options)) };
}

/** The pods that a scheduler which retries could not bind where the plan wants them, if each launch got that offer. */
function unbindable({ state, hosts }, result, offerOf) {
  const placement = new Placement(state, hosts);
  const launched = result.launches.map((launch, at) =>
    hostOfOffer(`new-${at}`, offerOf(launch), launch.pool.template.taints, launch.labels),
  );
  for (const each of launched) placement.addHost(each);
  const wanted = [
    ...result.placed,
    ...result.launches.flatMap(({ pods }, at) => pods.map((each) => [each, launched[at]])),
  ];
  for (const each of new Set(wanted.map(([, target]) => target)))
    for (const daemon of daemonsDue(state, each)) placement.place(daemon, each);
  let waiting = wanted;
  for (let before = Infinity; waiting.length < before;) {
    before = waiting.length;
    waiting = waiting.filter(([each, target]) => placement.fit(each, target) ?? placement.place(each, target));
  }
  return waiting.map(([each, target]) => [each.name, placement.fit(each, target)]);
}

const check = (predicate) =>
  fc.assert(
    fc.property(scenario, (drawn) => predicate(build(drawn))),
    { seed: 4, numRuns: 100 },
  );
const planOf = (world) => plan(world.pods, { ...world, steps: 200_000 });

test("every pod is accounted for once, and passes the model whichever alternative is launched", () => {
  let launches = 0;
  check((world) => {
    const result = planOf(world);
    launches += result.launches.length;
    const all = [
      ...result.placed.keys(),
      ...result.launches.flatMap(({ pods }) => pods),
      ...result.unplaced.map(({ pod }) => pod),
      ...result.deferred,
    ];
    expect(all.map(({ name }) => name).sort()).toEqual(world.pods.map(({ name }) => name).sort());
    expect(unbindable(world, result, ({ offer }) => offer)).toEqual([]);
    expect(unbindable(world, result, ({ alternatives }) => alternatives.at(-1))).toEqual([]);
    for (const { pools } of result.unplaced) for (const { rejection } of pools) Rejection.parse(rejection);
  });
  expect(launches).toBeGreaterThan(200);
});

test("no limit is exceeded even by the largest alternatives, which meet minValues", () => {
  check((world) => {
    const { launches } = planOf(world);
    for (const { pool, remainingLimits } of world.pools) {
      const own = launches.filter((launch) => launch.pool === pool);
      for (const [name, limit] of Object.entries(remainingLimits)) {
        const largest = own.map(({ alternatives }) =>
          Math.max(...alternatives.map(({ capacity }) => capacity[name] ?? 1)),
        );
        expect(largest.reduce((a, b) => a + b, 0)).toBeLessThanOrEqual(limit);
      }
      for (const { offer, alternatives, pods } of own) {
        expect(pods).not.toEqual([]);
        expect(alternatives).toContain(offer);
        expect(new Set(alternatives.map(({ capacityType }) => capacityType)).size).toBe(1);
        const families = new Set(alternatives.map(({ labels }) => labels[FAMILY]));
        expect(families.size).toBeGreaterThanOrEqual(pool.template.requirements[0]?.minValues ?? 1);
      }
    }
  });
});

test("copies of the same pods and offers, which share no object, get the same plan", () => {
  const summary = ({ placed, launches, unplaced }) => [
    [...placed].map(([{ name }, { id }]) => [name, id]),
    launches.map(({ offer, pods, alternatives }) => [offer.labels, pods.map(({ name }) => name), alternatives.length]),
    unplaced.map(({ pod, pools }) => [pod.name, pools]),
  ];
  check((world) => {
    const copy = JSON.parse(JSON.stringify({ pods: world.pods, hosts: world.hosts, pools: world.pools }));
    expect(summary(planOf({ ...world, ...copy }))).toEqual(summary(planOf(world)));
  });
});

test("a second pass buys nothing for pods that the first one housed", () => {
  check((world) => {
    const first = planOf(world);
    const kept = world.hosts.map((each) => ({
      ...each,
      plannedPods: [...first.placed].flatMap(([pod, at]) => (at === each ? [pod] : [])),
    }));
    const hosts = [...kept, ...bootingHosts(first)];
    const pods = hosts.flatMap(({ plannedPods }) => plannedPods);
    expect(planOf({ ...world, pods, hosts }).launches.map((launch) => launch.pods.map(({ name }) => name))).toEqual([]);
  });
});
