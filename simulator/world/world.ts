import { CallError } from "../../clients/call-error.ts";
import type { CatalogClient } from "../../clients/catalog.ts";
import type { DiscoveryClient } from "../../clients/discovery.ts";
import type { Ec2Client } from "../../clients/ec2.ts";
import type { InstanceStatusClient } from "../../clients/instance-status.ts";
import type { KubeClient } from "../../clients/kube.ts";
import type { LaunchClient } from "../../clients/launch.ts";
import type { QueueClient } from "../../clients/queue.ts";
import type { ZonalShiftClient } from "../../clients/zonal-shifts.ts";
import { InputError } from "../../schemas/errors.ts";
import type { Catalog, Offering } from "../../schemas/objects/catalog.ts";
import type { PriceTerms } from "../../schemas/price-terms.ts";
import { Random } from "../random.ts";
import { VirtualClock } from "../time/virtual-clock.ts";
import { VirtualTime } from "../time/virtual-time.ts";
import { deleteObject } from "./api/deletion.ts";
import type { Condition } from "./api/fields.ts";
import { kubeClient } from "./api/kube-client.ts";
import type { KubeObject, Pod } from "./api/objects.ts";
import { existing, patch, scale, type ObjectRef } from "./api/writes.ts";
import type { SimInstance } from "./aws/instances.ts";
import { catalogClient, type OfferingPattern } from "./aws/region.ts";
import { Cluster } from "./cluster.ts";
import { ACTOR, type Actor } from "./events.ts";
import { networkFor, type Call } from "./network.ts";
import { startParts, type Parts } from "./parts.ts";
import { DEFAULT_SETTINGS, type WorldSettings } from "./settings.ts";
import { loadDump } from "./staging/dump.ts";
import { Applier } from "./staging/manifests.ts";
import { addRunningNode, type RunningNode } from "./staging/running-nodes.ts";

export interface WorldOptions {
  seed: number | string;
  startMs: number;
  /** For a world that shares its time with others. */
  time?: VirtualTime;
  /** What the region really sells. Without zones it has three. */
  catalog: Catalog;
  settings?: Partial<WorldSettings>;
}

/** What one controller process is given. */
export interface WorldClients {
  clock: VirtualClock;
  kube: KubeClient;
  aws: {
    ec2: Ec2Client;
    launch: LaunchClient;
    discovery: DiscoveryClient;
    catalog: CatalogClient;
    status: InstanceStatusClient;
    queue: QueueClient;
    zonalShifts: ZonalShiftClient;
  };
  cluster: { name: string };
}

function asInput<T>(act: () => T): T {
  try {
    return act();
  } catch (error) {
    throw error instanceof CallError ? new InputError(error.message) : error;
  }
}

/** A cluster and a cloud in virtual time. Verbs take effect at once, and throw an `InputError` if they cannot. */
export class World {
  readonly time: VirtualTime;
  readonly random: Random;
  /** The stored objects and their indexes, to read. */
  readonly cluster: Cluster;
  readonly hooks: Cluster["hooks"];
  readonly #parts: Parts;
  readonly #applier: Applier;

  constructor({ seed, startMs, time, catalog, settings }: WorldOptions) {
    this.time = time ?? new VirtualTime(startMs);
    this.random = new Random(seed);
    this.cluster = new Cluster(this.time, this.random.stream("world"), { ...DEFAULT_SETTINGS, ...settings });
    this.hooks = this.cluster.hooks;
    this.#parts = startParts(this.cluster, catalog);
    this.#applier = new Applier(this.#parts);
  }

  /** Hooks report its deeds under `name`. `intercept` may delay, fail or repeat any call but a watch. */
  clientsFor(name: Actor, intercept: (call: Call, server: "kube" | "aws") => Call = (call) => call): WorldClients {
    const { cluster, watches, instances, account, region, warnings } = this.#parts;
    const network = networkFor(cluster, name);
    const call = intercept(network, "aws");
    return {
      clock: new VirtualClock(this.time),
      kube: kubeClient(cluster, watches, intercept(network, "kube"), name),
      aws: {
        ec2: instances.client(call, name),
        launch: account.launchClient(call, name),
        discovery: account.discoveryClient(call),
        catalog: catalogClient(region, call),
        status: warnings.statusClient(call),
        queue: warnings.queueClient(call),
        zonalShifts: this.zonalShifts.client(call),
      },
      cluster: { name: cluster.settings.clusterName },
    };
  }

  /** As they really are, those terminated within the last hour included. */
  instances(): SimInstance[] {
    return this.#parts.instances.all();
  }

  /** By its ID, or the name of its Node. */
  instance(idOrNode: string): SimInstance | undefined {
    return this.#parts.instances.get(idOrNode) ?? this.#parts.instances.ofNode(idOrNode);
  }

  zones(): string[] {
    return this.#parts.region.zones.map(({ name }) => name);
  }

  /** An hour: at list price, or with a pool's NodeOverlays. Undefined for what is not offered. */
  priceMicrosOf(offering: Offering, terms?: PriceTerms, pool?: string): number | undefined {
    const listMicros = this.#parts.region.priceMicrosOf(offering, terms);
    return listMicros && this.#parts.overlays.priceOf(pool, offering, listMicros, terms);
  }

  sells(offering: Offering): boolean {
    const { region } = this.#parts;
    return (
      region.priceMicrosOf(offering) !== undefined &&
      !region.isSoldOut(offering) &&
      !this.zonalShifts.covers(offering.zone)
    );
  }

  /** Those with containers on the machine, whatever the API server says. */
  podsRunningOn(nodeName: string): Pod[] {
    return this.#parts.kubelets.podsRunningOn(nodeName);
  }

  isKubeletAlive(nodeName: string): boolean {
    return this.#parts.kubelets.isAlive(nodeName);
  }

  /** Creates or replaces an object of any kind, and its namespace if need be. */
  apply(manifest: unknown, by: Actor = ACTOR.scenario): KubeObject {
    return asInput(() => this.#applier.apply(manifest, by));
  }

  /** A JSON merge patch. */
  patch(ref: ObjectRef, body: object, by: Actor = ACTOR.scenario): KubeObject {
    return asInput(() => patch(this.cluster, ref, body, by));
  }

  delete(ref: ObjectRef, by: Actor = ACTOR.scenario): void {
    asInput(() => deleteObject(this.cluster, existing(this.cluster, ref), by));
  }

  scale(ref: ObjectRef, replicas: number): void {
    asInput(() => scale(this.cluster, ref, replicas, ACTOR.scenario));
  }

  /** A running node of a pool that exists, as Karpenter leaves it. */
  addNode(node: RunningNode): SimInstance {
    return addRunningNode(this.#parts, node);
  }

  /** Takes single objects, not lists. Call it before any controller starts: it may change the region and its zones. */
  loadDump(objects: readonly unknown[]): void {
    asInput(() => loadDump(this.#parts, objects));
  }

  /** The instance and its containers run on. */
  killKubelet(nodeName: string): void {
    this.#parts.machines.killKubelet(this.#existingNode(nodeName));
  }

  reviveKubelet(nodeName: string): void {
    this.#parts.machines.reviveKubelet(nodeName);
  }

  /** Each report moves `lastTransitionTime`, unless it brings its own. */
  setCondition(nodeName: string, condition: Condition): void {
    const stamped = { lastTransitionTime: this.cluster.now, ...condition };
    this.#parts.machines.setCondition(this.#existingNode(nodeName), stamped, ACTOR.agent);
  }

  /** Fails or passes EC2's system status check. The kubelet is left as it is. */
  setImpaired(instanceId: string, isImpaired: boolean): void {
    if (isImpaired) this.#parts.warnings.impair(instanceId, "SystemStatusCheck");
    else this.#parts.warnings.mend(instanceId);
  }

  sellOut(offerings: OfferingPattern): void {
    this.#parts.region.setSoldOut(offerings, true);
  }

  restock(offerings: OfferingPattern): void {
    this.#parts.region.setSoldOut(offerings, false);
  }

  get placementGroups(): Parts["placementGroups"] {
    return this.#parts.placementGroups;
  }

  /** The capacity reservations, to read, make and end. */
  get reservations(): Parts["reservations"] {
    return this.#parts.reservations;
  }

  get zonalShifts(): Parts["zonalShifts"] {
    return this.#parts.zonalShifts;
  }

  /** EC2 fails every list of instances, and every call about one in that zone. The machines there run on. */
  setDisrupted(zone: string, isDisrupted: boolean): void {
    this.#parts.region.disrupted[isDisrupted ? "add" : "delete"](zone);
  }

  /** Gives a subnet a zone, which the region gains if need be, and perhaps a number of addresses that can be used up. */
  placeSubnet(id: string, zone: string, addresses?: number): void {
    const { region } = this.#parts;
    region.placeSubnet(id, zone);
    if (!region.zones.some(({ name }) => name === zone)) region.zones = [...region.zones, { name: zone }];
    if (addresses !== undefined) region.subnetSizes.set(id, addresses);
  }

  reclaimSpot(idOrNode: string, warningMs = this.cluster.settings.spotWarningMs): void {
    const instance = this.instance(idOrNode);
    if (instance?.capacityType !== "spot") throw new InputError(`${idOrNode} is not a spot instance`);
    this.#parts.instances.reclaim(instance, warningMs);
  }

  /** As from AWS's console. */
  terminate(idOrNode: string): void {
    const instance = this.instance(idOrNode);
    if (!instance) throw new InputError(`There is no instance ${idOrNode}`);
    this.#parts.instances.terminate(instance, ACTOR.scenario);
  }

  /** Selectors that pin no ID or version find newer images from now on. */
  releaseImages(): void {
    this.#parts.images.release();
  }

  /** Instances that are launched from it run, but never register. */
  breakImage(imageId: string): void {
    this.#parts.machines.brokenImages.add(imageId);
  }

  /** With `expire`, resuming from an earlier version gets a 410. */
  dropWatches({ expire = false } = {}): void {
    this.#parts.watches.drop(expire);
  }

  #existingNode(name: string): string {
    return asInput(() => existing(this.cluster, { kind: "Node", name })).metadata.name;
  }
}
