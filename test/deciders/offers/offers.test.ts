import { describe, expect, test } from "vitest";
import { offerFor, offersOf, resolutionOf } from "../../../deciders/offers/index.ts";
import { offeringKey, typeNamed } from "../../../schemas/objects/catalog.ts";
import { BUILT_IN, node, nodeClass, ON_DEMAND, only, pool, requires, world } from "./world.ts";

const ZONE = "topology.kubernetes.io/zone";
const MANAGER = { origin: "live", mode: "manage", version: "0" };
const keys = (offers) => offers.map((offer) => `${offeringKey(offer)} ${offer.priceMicros}`);
const zonesOf = (offers) => [...new Set(offers.map(({ zone }) => zone))];
const subnets = (...zones) => zones.map((zone) => ({ id: `subnet-${zone}`, zone }));
const resolved = ({ name, digest }, more = {}) => ({
  name,
  digest,
  subnets: subnets("eu-west-1a", "eu-west-1b"),
  securityGroups: [],
  images: [{ id: "ami-1", requirements: [requires("kubernetes.io/arch", "In", "amd64")] }],
  problems: [],
  ...more,
});

const IRELAND = {
  region: "eu-west-1",
  estimated: false,
  zones: ["a", "b", "c"].map((letter, index) => ({ name: `eu-west-1${letter}`, id: `euw1-az${index}` })),
  types: [
    { ...typeNamed(BUILT_IN, "c6i.large"), onDemandMicros: undefined },
    { ...typeNamed(BUILT_IN, "m6g.large"), onDemandMicros: 80 },
    { ...typeNamed(BUILT_IN, "m6i.large"), onDemandMicros: 100, spotMicros: [null, 41, 42] },
    { ...typeNamed(BUILT_IN, "r6i.large"), onDemandMicros: 130, offeredIn: [1, 2] },
  ],
};

function managed() {
  const made = world(IRELAND);
  made.see("WriterStarted", MANAGER);
  made.see("EC2NodeClassObserved", nodeClass());
  made.see("ClassResolved", resolved(nodeClass()));
  return made;
}

describe("what a pool can launch", () => {
  test("needs a price, an image, a subnet and a zone that sells it", () => {
    expect(keys(managed().offers())).toEqual([
      "m6i.large eu-west-1a on-demand 100",
      "m6i.large eu-west-1b on-demand 100",
      "m6i.large eu-west-1b spot 41",
      "r6i.large eu-west-1b on-demand 130",
    ]);
  });

  test("meets the pool's requirements and its well-known labels", () => {
    const wanted = [
      requires("karpenter.k8s.aws/instance-memory", "Lt", "9000"),
      requires("topology.k8s.aws/zone-id", "NotIn", "euw1-az0"),
    ];
    const { offers } = offersOf(managed().state, pool(wanted, { labels: { "karpenter.sh/capacity-type": "spot" } }));
    expect(keys(offers)).toEqual(["m6i.large eu-west-1b spot 41"]);
  });

  test("has a custom label only where the pool leaves one value", () => {
    const wanted = [
      requires("constructor", "In", "a", "b"),
      requires("constructor", "NotIn", "b"),
      requires("open", "In", "a", "b"),
      requires("any", "Exists"),
    ];
    const [{ labels }] = offersOf(managed().state, pool(wanted, { labels: { team: "web" } })).offers;
    expect(labels).toMatchObject({
      constructor: "a",
      team: "web",
      "karpenter.sh/nodepool": "default",
      "karpenter.k8s.aws/ec2nodeclass": "default",
      "topology.kubernetes.io/region": "eu-west-1",
      "topology.k8s.aws/zone-id": "euw1-az0",
    });
    expect(Object.keys(labels).filter((key) => key === "open" || key === "any")).toEqual([]);
  });

  test("leaves out what is sold out, though an instance launched as that still has an offer", () => {
    const { state, offers } = managed();
    const [first, ...others] = offers();
    const sellOut = (offer) => state.soldOut.set(offeringKey(offer), { ...offer, untilMs: 0, code: "Unsupported" });
    sellOut(first);
    expect(offers()).toEqual(others);
    expect(offerFor(state, pool([only("r6i.large")]), first)).toEqual(first);
    others.forEach(sellOut);
    expect(offersOf(state, pool()).problem).toBe("SoldOut");
  });

  test("never sets an estimate beside the user's prices", () => {
    const { see, offers } = world();
    see("PricesObserved", { onDemand: { "m6i.large": 1000 } });
    expect(keys(offers(requires(ZONE, "In", "us-east-1a")))).toEqual([
      "m6i.large us-east-1a on-demand 1000",
      "m6i.large us-east-1a spot 400",
    ]);
  });

  test("is the same array until something that bears on it changes", () => {
    const { see, offers, state } = managed();
    const before = offers();
    see("EC2NodeClassObserved", nodeClass({}, { conditions: [{ type: "Ready", status: "True" }] }));
    see("ClassResolved", resolved(nodeClass(), { subnets: subnets("eu-west-1b", "eu-west-1a") }));
    expect(offersOf(state, { ...pool(), status: { resources: {}, nodes: 3, conditions: {} } }).offers).toBe(before);
    expect(before[0].allocatable).toBe(before[1].allocatable);
    expect(offers(ON_DEMAND)).toHaveLength(3);
    see("ClassResolved", resolved(nodeClass(), { subnets: subnets("eu-west-1c") }));
    expect(zonesOf(offers(ON_DEMAND))).toEqual(["eu-west-1c"]);
  });
});

describe("a pool with nothing to launch", () => {
  test.each([
    [only("x9.huge"), "the chief obstacle is node.kubernetes.io/instance-type In [x9.huge]"],
    [requires(ZONE, "In", "eu-west-1c"), `the chief obstacle is ${ZONE} In [eu-west-1c]`],
    [only("m6g.large"), "no image"],
    [only("c6i.large"), "at a known price"],
  ])("says why: %j", (requirement, detail) => {
    expect(offersOf(managed().state, pool([requirement]))).toEqual({
      problem: "NoInstanceType",
      detail: expect.stringContaining(detail),
    });
  });

  test("waits for its class, for a look-up of its present spec, and for the catalogue", () => {
    const { state, see } = world(null);
    const problem = () => offersOf(state, pool()).problem;
    see("WriterStarted", MANAGER);
    expect(problem()).toBe("ClassMissing");
    see("EC2NodeClassObserved", nodeClass({}, { subnets: subnets("eu-west-1a") }));
    expect(problem()).toBe("ClassNotReady");
    see("ClassResolved", resolved(nodeClass()));
    expect(problem()).toBe("NoCatalog");
    see("EC2NodeClassObserved", nodeClass({ role: "other" }));
    expect(problem()).toBe("ClassNotReady");
    const problems = [{ field: "spec.role", message: "no such role" }];
    see("ClassResolved", resolved(nodeClass({ role: "other" }), { problems }));
    expect(offersOf(state, pool()).detail).toBe("EC2NodeClass default: spec.role: no such role");
  });
});

describe("without a look-up, advice takes a class's zones", () => {
  test("from its status, else the nodes, else us-east-1", () => {
    const { see, offers, offer } = world();
    expect(zonesOf(offers())).toEqual(["us-east-1a", "us-east-1b", "us-east-1c"]);
    see("NodeAdded", node("n1", "m6i.large", {}, { labels: { [ZONE]: "ap-south-1b" } }));
    see("EC2NodeClassObserved", nodeClass());
    expect(zonesOf(offers())).toEqual(["ap-south-1b"]);
    expect(offer("m6i.large").labels["topology.kubernetes.io/region"]).toBe("ap-south-1");
    see("EC2NodeClassObserved", nodeClass({}, { subnets: subnets("ap-south-1c") }));
    expect(zonesOf(offers())).toEqual(["ap-south-1c"]);
  });

  test("from a saved catalogue where there are no nodes", () => {
    expect(zonesOf(world(IRELAND).offers())).toEqual(["eu-west-1a", "eu-west-1b", "eu-west-1c"]);
  });

  test("but believes a status that is not ready", () => {
    const { see, state } = world();
    see("EC2NodeClassObserved", nodeClass({}, { conditions: [{ type: "Ready", status: "False", message: "no AMI" }] }));
    expect(resolutionOf(state, "default").problems).toMatchObject([{ message: "Ready is False: no AMI" }]);
  });
});
