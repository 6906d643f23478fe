import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { Config } from "../../schemas/config.ts";
import { permissionsOf } from "../../schemas/permissions.ts";
import { CHART, CRDS, helm, MODES, render } from "./support/chart.ts";
import { startCluster } from "./support/cluster.ts";
import { claimRef, namespace, nodeClass, nodePool, openCrd } from "./support/manifests.ts";
import { eventually } from "./support/processes.ts";

const kafka = { brokers: ["a.example:9093", "b.example:9093"] };
const SHAPES = {
  "the defaults": {},
  "a manager on a volume": { mode: "manage", interruptionQueue: "prod", config: { poolDefaults: { pause: "drift" } } },
  "an observer on MSK": { kafka: { ...kafka, sasl: "aws-msk-iam" }, region: "us-east-1", ipv6: true },
  "a manager with everything": {
    mode: "manage",
    config: { leaseNamespace: "kerf" },
    kafka: { ...kafka, caSecret: "ca", certificateSecret: "tls", sasl: "scram-sha-512", credentialsSecret: "scram" },
    api: { tokensSecret: "tokens" },
    hub: { enabled: true, tokensSecret: "tokens" },
    serviceMonitor: { enabled: true, labels: { release: "prometheus" } },
    alerts: { enabled: true },
    grafana: { enabled: true, annotations: { grafana_folder: "Nodes" } },
    image: { pullSecrets: ["registry"] },
    podLabels: { team: "platform" },
    env: [{ name: "NO_PROXY", value: "internal" }],
  },
};

describe("as rendered", () => {
  const setups = MODES.flatMap((mode) => [true, false].map((patchPods) => ({ mode, patchPods })));
  test.each(setups)("the roles for %j are exactly what the controller asks for", async ({ mode, patchPods }) => {
    const roles = (await render({ mode, patchPods, config: { leaseNamespace: "leases" } })).filter(
      ({ rules }) => rules,
    );
    const granted = roles.flatMap(({ metadata: { namespace }, rules }) =>
      rules.flatMap(({ apiGroups: [group, ...more], resources, verbs, resourceNames = [undefined] }) => {
        expect(more).toEqual([]);
        return resources.flatMap((path) =>
          verbs.flatMap((verb) => resourceNames.map((name) => [verb, group, path, name, namespace].join())),
        );
      }),
    );
    const asked = permissionsOf(mode, "leases", { patchPods }).map(
      ({ verb, group, resource, subresource, name, namespace }) =>
        [verb, group, subresource ? `${resource}/${subresource}` : resource, name, namespace].join(),
    );
    expect(granted.sort()).toEqual(asked.sort());
  });

  test.each([
    [{}, "1.30.0", true],
    [{}, "1.29.9", false],
    [{ patchPods: false }, "1.34.0", false],
  ])(
    "with %j on %s, the config agrees with the right to patch pods, which has its policy",
    async (values, version, patches) => {
      const objects = await render({ mode: "manage", ...values }, "kerf", "--kube-version", version);
      const of = (wanted) => objects.find(({ kind }) => kind === wanted);
      expect([
        of("ClusterRole").rules.some(({ resources, verbs }) => resources.includes("pods") && verbs.includes("patch")),
        of("ValidatingAdmissionPolicyBinding") !== undefined,
        Config.parse(JSON.parse(of("ConfigMap").data["config.json"])).patchPods,
      ]).toEqual([patches, version !== "1.29.9", patches]);
    },
  );

  test("prices and Karpenter's settings reach the controller and the doctor", async () => {
    const settings = { reservedENIs: "1", vmMemoryOverheadPercent: 0, batchIdleDuration: "500ms", isolatedVPC: true };
    const objects = await render({ settings, prices: { "m6i.large": 0.08 } });
    const of = (wanted) => objects.find(({ kind }) => kind === wanted);
    const { "config.json": config, "prices.json": prices } = of("ConfigMap").data;
    expect(Config.parse(JSON.parse(config))).toMatchObject({ ...settings, reservedENIs: 1, batchIdleDuration: 500 });
    expect(JSON.parse(prices)).toEqual({ "m6i.large": 0.08 });
    for (const { containers } of [of("Deployment").spec.template.spec, of("Pod").spec])
      expect(containers[0].args.slice(-2)).toEqual(["--prices", "/etc/kerf/prices.json"]);
  });

  test.each([
    [{ settings: { vmMemoryOverheadPercent: 7.5 } }, "/settings/vmMemoryOverheadPercent"],
    [{ prices: { "m6i.large": "0.08" } }, "/prices/m6i.large"],
    [{ config: { patchPods: false } }, "config.patchPods"],
    [{ clusterName: "" }, "clusterName: is required"],
    [{ mode: "Manage" }, "/mode"],
    [{ replicas: 3 }, "replicas"],
    [{ config: { mode: "manage" } }, "config.mode"],
    [{ kafka: { brokers: ["kafka://a:9092"] } }, "/kafka/brokers/0"],
    [{ kafka: { ...kafka, sasl: "scram-sha-512" } }, "kafka.credentialsSecret"],
    [{ hub: { enabled: true } }, "kafka.brokers"],
    [{ kafka, hub: { enabled: true } }, "hub.tokensSecret"],
    [{ podLabels: { "app.kubernetes.io/name": "karpenter" } }, "podLabels"],
  ])("%j is refused", (values, cause) => expect(render(values)).rejects.toThrow(cause));

  test("without a cluster to ask, it holds no CRD that could be applied over one", async () => {
    const kinds = (await render({}, "kerf", "--include-crds")).map(({ kind }) => kind);
    expect(kinds).toContain("Deployment");
    expect(kinds).not.toContain("CustomResourceDefinition");
  });
});

describe("on an API server", () => {
  let cluster, admin, karpenters;
  const inCluster = (args, values?) =>
    helm([...args, "--namespace", "kerf"], values && { clusterName: "prod", ...values }, cluster.kubeconfig);
  const stored = (apiVersion, kind, name = "kerf") =>
    admin.find({ apiVersion, kind, metadata: { name, namespace: "kerf" } });
  const specsOfCrds = () =>
    Promise.all(CRDS.map((crd) => admin.get(crd).then(({ metadata: { uid }, spec }) => ({ uid, spec }))));

  beforeAll(async () => {
    const parts = { aws: false, controllerManager: false, scheduler: false, kubelets: false, crds: false };
    ({ admin } = cluster = await startCluster(undefined, parts));
    const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
    await admin.create({ ...namespace("kerf"), metadata: { name: "kerf", labels } });
    for (const kind of ["ServiceMonitor", "PrometheusRule"])
      await admin.create(openCrd("monitoring.coreos.com", kind, "Namespaced"));
    karpenters = await admin.create(openCrd("karpenter.sh", "NodeClaim"));
  });
  afterAll(() => cluster?.stop());

  test("on a new EKS cluster the install says what its volume lacks, until the manual's steps are taken", async () => {
    const install = (volume = {}) => inCluster(["install", "kerf", CHART, "--dry-run=server"], { volume });
    const storage = (kind, name, more) => ({ apiVersion: "storage.k8s.io/v1", kind, metadata: { name }, ...more });
    const gp2 = await admin.create(storage("StorageClass", "gp2", { provisioner: "kubernetes.io/aws-ebs" }));
    await expect(install()).rejects.toThrow(/no default StorageClass; name one that it has \(gp2\)/);
    await expect(install({ storageClassName: "kerf-gp3" })).rejects.toThrow("there is no StorageClass kerf-gp3");
    await expect(install({ storageClassName: "gp2" })).rejects.toThrow("add the EKS add-on aws-ebs-csi-driver");

    await admin.create(storage("CSIDriver", "ebs.csi.aws.com", { spec: {} }));
    await admin.create(parse(readFileSync(join(CHART, "../../examples/aws/storage-class.yaml"), "utf8")));
    expect(await install({ storageClassName: "kerf-gp3" })).toContain('storageClassName: "kerf-gp3"');
    await admin.patch(gp2, { metadata: { annotations: { "storageclass.kubernetes.io/is-default-class": "true" } } });
  });

  test.each(Object.entries(SHAPES))("%s lints and applies, each over the last", async (_, values) => {
    expect(await helm(["lint", "--strict", CHART], { clusterName: "prod", ...values })).toContain("0 chart(s) failed");
    await inCluster(["upgrade", "--install", "kerf", CHART], values);

    const config = Config.parse(JSON.parse((await stored("v1", "ConfigMap")).data["config.json"]));
    expect(config).toMatchObject({ clusterName: "prod", mode: values.mode ?? "observe" });
    expect(config.log).toBe(values.kafka ? "kafka://a.example:9093,b.example:9093" : "/var/lib/kerf/log");
    const controller = await stored("apps/v1", "Deployment");
    expect(controller.spec.replicas).toBe(values.kafka ? 2 : 1);
    expect(Boolean(await stored("policy/v1", "PodDisruptionBudget"))).toBe(Boolean(values.kafka));
    expect(Boolean(await stored("monitoring.coreos.com/v1", "PrometheusRule"))).toBe(Boolean(values.alerts));
    const flows = await admin.list("flowcontrol.apiserver.k8s.io/v1", "FlowSchema");
    expect(flows.filter(({ metadata }) => metadata.name.startsWith("kerf"))).toHaveLength(values.mode ? 2 : 0);
    const hub = await stored("apps/v1", "Deployment", "kerf-hub");
    expect(Boolean(hub)).toBe(Boolean(values.hub));

    const doctor = (await render(values)).find(({ kind }) => kind === "Pod");
    for (const { spec } of [controller.spec.template, hub?.spec.template, doctor].filter(Boolean)) {
      // The namespace admits only what the restricted Pod Security Standard does.
      await admin.request("POST", "/api/v1/namespaces/kerf/pods?dryRun=All", { metadata: { name: "pod" }, spec });
      expect(JSON.stringify(spec.affinity)).toContain('{"key":"karpenter.sh/nodepool","operator":"DoesNotExist"}');
      const [{ env, securityContext }] = spec.containers;
      expect(securityContext.readOnlyRootFilesystem).toBe(true);
      const { sources } = spec.volumes.find(({ name }) => name === "secrets").projected;
      const mounted = (sources ?? []).flatMap(({ secret }) => secret.items.map(({ path }) => `/var/run/kerf/${path}`));
      const read = (env ?? []).filter(({ name }) => name.endsWith("_FILE")).map(({ value }) => value);
      expect(read.sort()).toEqual(mounted.sort());
    }
  });

  test("the CRDs that it made have Karpenter's defaults and columns, and refuse what Kerf could not read", async () => {
    const pool = await eventually("Pools are served", () => admin.create(nodePool()));
    expect(pool.spec).toMatchObject({
      disruption: {
        consolidateAfter: "0s",
        consolidationPolicy: "WhenEmptyOrUnderutilized",
        budgets: [{ nodes: "10%" }],
      },
      template: { spec: { expireAfter: "720h" } },
    });
    const { spec } = await admin.create(nodeClass("default", { cpuOptions: { nestedVirtualization: "enabled" } }));
    expect(spec).toMatchObject({
      metadataOptions: { httpPutResponseHopLimit: 1, httpTokens: "required" },
      cpuOptions: { nestedVirtualization: "enabled" },
    });
    expect((await admin.patchStatus(pool, { nodes: 3 })).metadata.generation).toBe(1);
    const table = await admin.request("GET", "/apis/karpenter.sh/v1/nodepools", undefined, undefined, {
      accept: "application/json;as=Table;v=v1;g=meta.k8s.io",
    });
    expect(table.rows[0].cells.slice(0, 3)).toEqual(["default", "default", "3"]);
    for (const disruption of [{ consolidateAfter: "1d" }, { budgets: [{ nodes: "1", schedule: "@daily" }] }])
      await expect(admin.create(nodePool("bad", { disruption }))).rejects.toThrow("spec.disruption");
  });

  test("no install, upgrade, rollback or uninstall changes or removes a CRD, or the log's volume", async () => {
    const { uid } = karpenters.metadata;
    expect(await admin.get(karpenters)).toMatchObject({ metadata: { uid, generation: 1 }, spec: karpenters.spec });
    await admin.create(claimRef("kept"));
    // Karpenter comes, and brings its own definition of what the chart made.
    await admin.patch(openCrd("karpenter.sh", "NodePool"), { spec: openCrd("karpenter.sh", "NodePool").spec });
    const before = await specsOfCrds();

    await inCluster(["rollback", "kerf", "1"]);
    await inCluster(["uninstall", "kerf"]);
    expect(await stored("apps/v1", "Deployment")).toBeUndefined();
    expect((await stored("v1", "PersistentVolumeClaim")).metadata.deletionTimestamp).toBeUndefined();
    await inCluster(["install", "kerf", CHART], {});

    expect(await specsOfCrds()).toEqual(before);
    for (const object of [nodePool(), nodeClass(), claimRef("kept")]) expect(await admin.find(object)).toBeDefined();
  });
});
