import { execFile } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { ec2Error } from "../../test/e2e/support/aws-wire.ts";
import { SHAPES } from "../../test/e2e/support/catalog.ts";
import { startCluster } from "../../test/e2e/support/cluster.ts";
import { addKarpenterNode } from "../../test/e2e/support/karpenter-node.ts";
import { nodeClass } from "../../test/e2e/support/manifests.ts";
import { eventually } from "../../test/e2e/support/processes.ts";
import { setup, tool } from "../../test/e2e/support/tools.ts";
import { chance } from "./chance.js";
import { Controller } from "./controller.js";
import { InputError } from "./input.js";
import { nodeAgent } from "./manifests.js";
import { Meter } from "./meter.js";
import { Mirror } from "./mirror.js";
import { PacedKubelets } from "./paced-kubelets.js";

const SHUTDOWN_MS = 15_000;
const POLL_MS = 500;
const STAGING_LIMIT_SECONDS = 300;
const DUMPED =
  "nodes,pods,pdb,daemonsets,deployments,replicasets,statefulsets,jobs,pv,pvc,volumeattachments,nodepools,nodeclaims,ec2nodeclasses";

/** The meter would not see an instance that moto had launched by itself. */
function refuseRunInstances({ action, input }) {
  if (action !== "RunInstances" || input.DryRun === "true") return undefined;
  return ec2Error("UnsupportedOperation", "The benchmark launches instances only by CreateFleet.");
}

/** What a scenario works with: a running cluster, and verbs to fill it and to wait on it. */
export class Stage {
  #timers = [];

  static async start({ dir, command, crds, settings }) {
    setup();
    const cluster = await startCluster(dir, { kubelets: false, crds: false, qps: 500 });
    for (const crd of crds) await cluster.admin.create(crd);
    for (const { spec } of crds)
      await eventually("The CRD is served", () =>
        cluster.admin.list(`${spec.group}/${spec.versions[0].name}`, spec.names.kind),
      );
    const stage = new Stage(cluster, command, settings);
    await stage.create(nodeClass(), nodeAgent());
    return stage;
  }

  constructor(cluster, command, settings) {
    const { dir, admin, cloud } = cluster;
    Object.assign(this, { cluster, dir, admin, cloud, settings }, chance(settings.seed));
    /** Rejects as soon as anything makes the run void. */
    this.failure = new Promise((_, reject) => (this.fail = reject));
    this.failure.catch(() => undefined);
    cloud.shutdownMs = SHUTDOWN_MS;
    cloud.beforeCall = refuseRunInstances;
    this.mirrors = {
      Node: this.mirror("v1", "Node"),
      Pod: this.mirror("v1", "Pod"),
      VolumeAttachment: this.mirror("storage.k8s.io/v1", "VolumeAttachment"),
    };
    this.kubelets = new PacedKubelets(this, settings);
    void this.kubelets.run();
    this.meter = new Meter(this);
    this.controller = new Controller(command, cluster, this.fail);
  }

  mirror = (apiVersion, kind) => new Mirror(this.admin, apiVersion, kind, this.fail);
  scale = (workload, replicas) => this.admin.patch(workload, { spec: { replicas } });
  readyCount = (app) => this.meter.readyPods(app).length;
  wait = (seconds) => sleep(seconds * 1000);

  async create(...objects) {
    for (const object of objects.flat()) await this.admin.create(object);
  }

  /** Adds running nodes to a pool, as Karpenter leaves them, and gives their instances. */
  async addNodes(pool, types) {
    const unsold = types.find((wanted) => !SHAPES.some(({ type }) => type === wanted));
    if (unsold)
      throw new InputError(`This scenario starts with nodes of type ${unsold}, for which --prices has no price.`);
    const instances = [];
    for (const type of types) instances.push((await addKarpenterNode(this, pool, type)).instance);
    return instances;
  }

  /** Resolves once the controller has had the scenario's `warmUpSeconds`. */
  async startController() {
    const { killEverySeconds, warmUpSeconds } = this.settings;
    await this.dump("before");
    await this.controller.start();
    this.every(killEverySeconds, () => this.controller.start());
    await this.wait(warmUpSeconds);
  }

  /** Repeats `act` until the run ends, or never if `seconds` is 0. */
  every(seconds, act) {
    if (seconds > 0) this.#timers.push(setInterval(() => act().catch(this.fail), seconds * 1000));
  }

  /** Gives the meter's seconds once `holds()`, or null after `limit` seconds. */
  async until(holds, limit) {
    for (const deadlineMs = performance.now() + limit * 1000; ; await sleep(POLL_MS)) {
      if (holds()) return this.meter.seconds;
      if (performance.now() >= deadlineMs) return null;
    }
  }

  untilSecond = (second) => this.until(() => this.meter.seconds >= second, Infinity);

  /** For a step without which the scenario means nothing. */
  async expect(what, holds) {
    if ((await this.until(holds, STAGING_LIMIT_SECONDS)) === null)
      throw new Error(`The scenario needs that ${what}, which did not happen within ${STAGING_LIMIT_SECONDS} s.`);
  }

  /** Waits until every pod is bound and the fleet has not changed for `quiet` seconds. */
  async settle(quiet, limit) {
    const at = await this.until(() => this.meter.quietSeconds >= quiet && this.meter.now().unboundPods === 0, limit);
    return { secondsToSettle: at && at - this.meter.quietSeconds };
  }

  async dump(name) {
    const access = [`--kubeconfig=${this.cluster.kubeconfig}`, `--cache-dir=${join(this.dir, "cache")}`];
    const args = [...access, "get", DUMPED, "--all-namespaces", "--output=json"];
    const { stdout } = await promisify(execFile)(tool("kubectl"), args, { maxBuffer: Infinity });
    writeFileSync(join(this.dir, `${name}.json`), stdout);
  }

  async stop() {
    this.#timers.forEach(clearInterval);
    this.meter.stop();
    this.kubelets.stop();
    await this.controller.stop();
    await this.cluster.stop();
    for (const folder of ["etcd", "cache"]) rmSync(join(this.dir, folder), { recursive: true, force: true });
  }
}
