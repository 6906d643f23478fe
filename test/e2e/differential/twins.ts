// A real control plane and a simulated one behind the same verbs. Neither has a scheduler or kubelets: a test plays those.
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { World } from "../../../simulator/world/world.ts";
import type { Admin, Json, Manifest } from "../support/admin.ts";

export interface Side {
  nowMs(): number;
  list(kind: string): Promise<Json[]>;
  create(object: Manifest): Promise<unknown>;
  patch(object: Manifest, body: object): Promise<unknown>;
  setStatus(pod: Json, status: object): Promise<unknown>;
  bind(pod: Json, nodeName: string): Promise<unknown>;
  evict(pod: Json): Promise<unknown>;
  /** As a kubelet does once the containers have stopped. */
  finishDeleting(pod: Json): Promise<unknown>;
}

const API_VERSIONS: Record<string, string> = { Pod: "v1", Job: "batch/v1", PodDisruptionBudget: "policy/v1" };
/** The real side must still agree this much later, so that it is not caught on its way to something else. */
const HOLD_MS = 250;

function realSide(admin: Admin, namespace: string): Side {
  const inside = (object: Manifest) => ({ ...object, metadata: { ...object.metadata, namespace } });
  const post = ({ metadata: { name } }: Json, to: string, body: object) =>
    admin.request("POST", `/api/v1/namespaces/${namespace}/pods/${name}/${to}`, { metadata: { name }, ...body });
  return {
    nowMs: Date.now,
    list: async (kind) =>
      (await admin.list(API_VERSIONS[kind] ?? "apps/v1", kind)).filter((each) => each.metadata.namespace === namespace),
    create: (object) => admin.create(inside(object)),
    patch: (object, body) => admin.patch(inside(object), body),
    setStatus: (pod, status) => admin.patchStatus(pod, status),
    bind: (pod, name) => post(pod, "binding", { apiVersion: "v1", kind: "Binding", target: { kind: "Node", name } }),
    evict: (pod) => post(pod, "eviction", { apiVersion: "policy/v1", kind: "Eviction" }),
    finishDeleting: (pod) =>
      admin.delete(pod, { gracePeriodSeconds: 0 }).catch((error) => expect(error.status).toBe(404)),
  };
}

function simulatedSide(world: World): Side {
  const { kube } = world.clientsFor("test");
  const done = (call: Promise<unknown>) => world.time.finish(call, 1000);
  const refOf = ({ kind, metadata: { name, uid } }: Json) => ({ kind, name, uid, namespace: "default" });
  return {
    nowMs: () => world.time.nowMs,
    list: async (kind) => world.cluster.table(kind).all(),
    create: async (object) => world.apply(object),
    patch: (object, body) => done(kube.patch(refOf(object), body)),
    setStatus: (pod, status) => done(kube.patch(refOf(pod), { status }, "status")),
    bind: (pod, nodeName) => done(kube.bind(refOf(pod), nodeName)),
    evict: (pod) => done(kube.evict(refOf(pod))),
    finishDeleting: (pod) => done(kube.delete(refOf(pod), { uid: pod.metadata.uid, gracePeriodSeconds: 0 })),
  };
}

export async function twins<Seen>(admin: Admin, namespace: string, observe: (side: Side) => Promise<Seen>) {
  await admin.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
  const world = new World({
    seed: 1,
    startMs: Date.now(),
    catalog: { region: "us-east-1", estimated: false, types: [] },
  });
  const [real, simulated] = [realSide(admin, namespace), simulatedSide(world)];
  return {
    real,
    simulated,
    /** Does the same on both sides, waits until the real one shows what the simulated one does `seconds` later, and gives that. */
    async step(act: (side: Side) => Promise<unknown>, seconds = 0.5): Promise<Seen> {
      await act(simulated);
      await world.time.runFor(seconds * 1000);
      const expected = await observe(simulated);
      await act(real);
      for (const pauseMs of [0, HOLD_MS]) {
        await sleep(pauseMs);
        await expect.poll(() => observe(real), { interval: 100, timeout: (seconds + 60) * 1000 }).toEqual(expected);
      }
      return expected;
    },
  };
}
