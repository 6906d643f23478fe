/** Which labels, values and resources there are, so that a what-if refuses a slip and does not simulate it. */
import { instanceLabelsOf, partsOf, regionOf, REPEATED_LABELS } from "../../schemas/instance-labels.ts";
import { KARPENTER_KEYS } from "../../schemas/kube/pool-requirements.ts";
import { memo, once } from "../../schemas/memo.ts";
import type { Catalog } from "../../schemas/objects/catalog.ts";
import { CapacityType } from "../../schemas/objects/instance.ts";
import { ReservationKind } from "../../schemas/objects/reservation.ts";
import { showValue } from "../../schemas/problem.ts";
import { listed } from "../../schemas/values/text.ts";
import { ANNOTATION, EC2_NODE_CLASS, EFA, LABEL } from "../../schemas/well-known.ts";
import { PRIVATE_ADDRESS } from "../../schemas/windows.ts";
import type { Manifest } from "../../simulator/world/staging/restore/index.ts";
import { didYouMean, misspelt } from "../near.ts";
import { termsIn, TOPIC, type Term } from "./terms.ts";

const MOST_LISTED = 12;
const FLAG = ["true", "false"];
const LABELS = [
  ...[LABEL.arch, LABEL.os, LABEL.instanceType, LABEL.zone, LABEL.zoneId, LABEL.region, LABEL.windowsBuild],
  ...[LABEL.nodePool, ...KARPENTER_KEYS, ...Object.keys(REPEATED_LABELS)],
];
const FIXED: Readonly<Record<string, readonly string[]>> = {
  [TOPIC.label]: LABELS,
  [TOPIC.resource]: [
    ...["cpu", "memory", "nodes", "pods", "ephemeral-storage", "nvidia.com/gpu", "amd.com/gpu", "habana.ai/gaudi"],
    ...["aws.amazon.com/neuron", "aws.amazon.com/neuroncore", "vpc.amazonaws.com/pod-eni", EFA, PRIVATE_ADDRESS],
  ],
  [TOPIC.classKind]: [`${EC2_NODE_CLASS.kind}.${EC2_NODE_CLASS.group}`],
  [LABEL.capacityType]: CapacityType.options,
  [LABEL.os]: ["linux", "windows"],
  [LABEL.tenancy]: ["default", "dedicated"],
  [LABEL.reservationType]: ReservationKind.options,
  [LABEL.reservationInterruptible]: FLAG,
  [ANNOTATION.doNotDisrupt]: FLAG,
  [ANNOTATION.repair]: ["on", "off", "now"],
};
/** The domains of the well-known labels, in which users seldom make their own. */
const SYSTEM_DOMAIN = /^(?!node-r)([^/]*\.)?(kubernetes\.io|k8s\.io|k8s\.aws|karpenter\.\w+)\//;
/** Retired or not for Linux, so in no catalogue, but often ruled out by name. */
const UNSOLD_FAMILY = /^(cc[12]|cg[12]|cr1|g[12]|g3s?|hi1|hs1|p2|mac[\w-]*|u-\d+tb1)$/;
/** Their GPUs and processors. */
const UNSOLD_PARTS = ["k520", "k80", "m60", "apple"];
/** No region has more than six zones. A Local Zone has its city in the middle. */
const ZONE = /^[a-z-]+-\d(-[a-z]{3}-\d)?[a-f]$/;
const ZONE_ID = /^[a-z]+\d-(\w+-)?az[1-6]$/;

const nameOf = (key: string): string => key.slice(key.indexOf("/") + 1);
const domainOf = (key: string): string => key.slice(0, key.indexOf("/") + 1);

/** Of a key that is a slip for a well-known label. Any other is the user's own. */
export function faultOfLabel(key: string): string | undefined {
  if (LABELS.includes(key)) return undefined;
  const name = nameOf(key);
  const isAlike = (known: string) =>
    SYSTEM_DOMAIN.test(key)
      ? misspelt(name, [nameOf(known)]) !== undefined || (known === LABEL.arch && name === "architecture")
      : name === nameOf(known) && misspelt(domainOf(key), [domainOf(known)]) !== undefined;
  const alike = LABELS.filter(isAlike);
  const meant = misspelt(key, alike) ?? alike[0];
  return meant && `${showValue(key)} is no well-known label. Did you mean ${meant}?`;
}

const labelsOfTypes = once((types: Catalog["types"]) => {
  const labels = new Map<string, Set<string>>();
  for (const type of types)
    for (const [key, value] of Object.entries(instanceLabelsOf(type))) memo(labels, key, () => new Set()).add(value);
  return labels;
});

export class Vocabulary {
  readonly #known = new Map(Object.entries(FIXED).map(([topic, values]) => [topic, new Set(values)]));
  /** The labels whose every value is known. */
  readonly #closed = new Set([...Object.keys(FIXED), LABEL.nodePool, LABEL.nodeClass]);
  readonly #ofTypes = new Set<string>();
  readonly #hasAllZones: boolean;

  /** Whatever the cluster has already is known, right or wrong. `applied` brings only its pools' and classes' names. */
  constructor(recorded: readonly Manifest[], applied: readonly Manifest[], catalogs: readonly Catalog[]) {
    for (const manifest of recorded) for (const { topic, value } of termsIn(manifest)) this.#add(topic, value);
    for (const manifest of [...recorded, ...applied]) {
      if (manifest.kind === "EC2NodeClass") this.#add(LABEL.nodeClass, manifest.metadata.name);
      if (manifest.kind === "NodePool") this.#add(LABEL.nodePool, manifest.metadata.name);
    }
    // A source with no class at all may just have left them out.
    if (this.#valuesOf(LABEL.nodeClass).length === 0) this.#closed.delete(LABEL.nodeClass);
    for (const { types, zones = [] } of catalogs) {
      for (const { name, id = "" } of zones) {
        this.#add(LABEL.zone, name);
        this.#add(LABEL.zoneId, id);
      }
      for (const [key, values] of labelsOfTypes(types)) {
        for (const value of values) this.#add(key, value);
        this.#ofTypes.add(key);
      }
    }
    for (const zone of this.#valuesOf(LABEL.zone)) this.#add(LABEL.region, regionOf(zone) ?? "");
    this.#hasAllZones = catalogs.some(({ zones }) => zones !== undefined);
  }

  #add(topic: string, value: string): void {
    memo(this.#known, topic, () => new Set()).add(value);
  }

  #valuesOf(topic: string): string[] {
    return [...(this.#known.get(topic) ?? [])].filter(Boolean);
  }

  has({ topic, value }: Term): boolean {
    return this.#known.get(topic)?.has(value) ?? false;
  }

  /** Whether it may exist, though neither the cluster nor a catalogue shows it. */
  #isPlausible({ topic, value, isExcluded }: Term): boolean {
    const regions = this.#valuesOf(LABEL.region);
    const isRegion = (region: string) => (regions.length > 0 ? regions.includes(region) : regionOf(region) === region);
    if (topic === LABEL.region) return isRegion(value);
    if (topic === LABEL.zone) return !this.#hasAllZones && ZONE.test(value) && isRegion(regionOf(value) ?? "");
    if (topic === LABEL.zoneId) return !this.#hasAllZones && ZONE_ID.test(value);
    if (topic === TOPIC.resource)
      return /\/|^hugepages-/.test(value) && misspelt(value, FIXED[topic] ?? []) === undefined;
    if (!this.#ofTypes.has(topic) || this.#closed.has(topic)) return !this.#closed.has(topic);
    const isNumber = (text: string) => /^\d+$/.test(text);
    if (this.#valuesOf(topic).every(isNumber)) return isNumber(value);
    return isExcluded === true && (UNSOLD_FAMILY.test(partsOf(value).family) || UNSOLD_PARTS.includes(value));
  }

  faultOf(term: Term): string | undefined {
    const { topic, value } = term;
    if (this.has(term)) return undefined;
    if (topic === TOPIC.label) return faultOfLabel(value);
    if (this.#isPlausible(term)) return undefined;
    const known = this.#valuesOf(topic).sort();
    const hint =
      didYouMean(value, known) ??
      (known.length > 0 && `Known are ${listed(known.slice(0, MOST_LISTED), known.length)}.`);
    const isOfType = topic === LABEL.instanceType || topic === LABEL.instanceFamily;
    const what =
      topic === LABEL.nodeClass ? EC2_NODE_CLASS.kind : topic === LABEL.nodePool ? "NodePool" : nameOf(topic);
    return [
      `There is no ${what} ${showValue(value)}.`,
      hint,
      isOfType && "If it is newer than the catalogue, give --catalog.",
    ]
      .filter(Boolean)
      .join(" ");
  }
}
