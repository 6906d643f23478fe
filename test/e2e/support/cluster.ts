import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Manifest } from "./admin.ts";
import { CLUSTER, REGION } from "./catalog.ts";
import { Cloud } from "./cloud.ts";
import { startControlPlane } from "./control-plane.ts";
import { addKarpenterNode } from "./karpenter-node.ts";
import { Kubelets } from "./kubelets.ts";
import { nodeClass } from "./manifests.ts";
import { startMoto } from "./moto.ts";
import type { Process } from "./processes.ts";

/** Where nothing listens. */
const NO_AWS = "http://127.0.0.1:9";
const ALL_PARTS = { aws: true, controllerManager: true, scheduler: true, kubelets: true, crds: true };

/** `qps` is the rate of requests that the scheduler and the controller manager may each make. */
type Parts = Partial<typeof ALL_PARTS> & { qps?: number };

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/**
 * Starts a real control plane with the chart's CRDs and roles and the EC2NodeClass `default`, a cloud, and stand-in kubelets; or
 * only some `parts` of that. Logs go to `dir`, which is kept, or else to a temporary folder that `stop` removes.
 */
export async function startCluster(dir?: string, parts: Parts = {}, name = CLUSTER) {
  const wanted = { ...ALL_PARTS, ...parts };
  const home = dir ?? mkdtempSync(join(tmpdir(), "kerf-e2e-"));
  mkdirSync(home, { recursive: true });
  const processes: Process[] = [];
  const stopProcesses = () => Promise.all(processes.map((started) => started.stop()));
  const faults: unknown[] = [];
  const onFault = (error: unknown) => void faults.push(error);

  const [{ admin, kubeconfig, restartApiServer, breaches }, moto] = await Promise.all([
    startControlPlane(home, wanted, processes),
    wanted.aws ? startMoto(home, processes) : undefined,
  ]).catch(async (error) => {
    await stopProcesses();
    throw error;
  });
  admin.clusterName = name;
  if (wanted.crds) await admin.create(nodeClass());
  const cloud = moto && (await new Cloud(moto, admin, onFault).start());
  const kubelets = new Kubelets(admin, cloud?.instances ?? new Map(), onFault);
  if (wanted.kubelets) void kubelets.run();

  function startedCloud(): Cloud {
    if (!cloud) throw new Error("This cluster was started without AWS");
    return cloud;
  }

  return {
    dir: home,
    admin,
    kubeconfig,
    kubelets,
    restartApiServer,
    /** Whatever is added here ends with the cluster. */
    processes,
    get cloud() {
      return startedCloud();
    },
    /** For a Kerf process. `kerf run` is given the chart's identity for its mode in place of this admin's. */
    env: {
      KUBECONFIG: kubeconfig,
      CLUSTER_NAME: name,
      CLUSTER_ENDPOINT: admin.server,
      AWS_ENDPOINT_URL: cloud?.url ?? NO_AWS,
      AWS_REGION: REGION,
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_ACCESS_KEY_ID: "test",
      AWS_SECRET_ACCESS_KEY: "test",
    },
    addNode: (pool: Manifest, type = "m6i.large") =>
      addKarpenterNode({ admin, cloud: startedCloud(), kubelets }, pool, type),
    /**
     * Fails if a stand-in has failed, since the tests then ran against something other than they meant; and if the
     * chart's roles refused a Kerf anything, or an observer tried to write.
     */
    async stop(): Promise<void> {
      const failed = [...faults];
      kubelets.stop();
      cloud?.stop();
      await stopProcesses();
      admin.disconnect();
      if (failed.length > 0) throw new AggregateError(failed, `A stand-in failed; the logs are in ${home}`);
      const refused = breaches();
      if (refused.length > 0) throw new Error(`Kerf went beyond its role in charts/kerf:\n${refused.join("\n")}`);
      if (!dir) rmSync(home, { recursive: true, force: true });
    },
  };
}
