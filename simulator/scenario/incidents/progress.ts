/** Pods whose trouble must stay with them. */
import type { Random } from "../../random.ts";
import { ON_BATCH, podTemplate, workload } from "../chaos-cluster.ts";

const deployment = (name: string, replicas: number, template: object) =>
  workload("Deployment", name, { replicas, template });

/** Kerf expects this resource of most types, and no simulated node reports it. */
function missingDevice(random: Random, at: string, second: number): object[] {
  const name = "needs-device";
  const requests = { cpu: "250m", memory: "256Mi", "vpc.amazonaws.com/pod-eni": "1" };
  const spec = { containers: [{ name: "main", resources: { requests } }], ...random.pick([{}, ON_BATCH]) };
  // The longer stay outlasts its first node's deadline.
  const goneAt = `${second + random.pick([random.between(60, 600), random.between(1900, 2400)])}s`;
  return [
    { at, apply: [deployment(name, random.between(1, 2), podTemplate(random, name, spec))] },
    { at: goneAt, scale: { name, replicas: 0 } },
  ];
}

/** They come about as fast as nodes boot, so each takes a node that was bought for another pod. */
function urgentPods(random: Random, at: string, second: number): object[] {
  const name = "urgent";
  const everySeconds = random.between(15, 35);
  return [
    { at, apply: [deployment(name, 0, podTemplate(random, name, { priority: 1000 }))] },
    ...Array.from({ length: random.between(2, 8) }, (_, index) => ({
      at: `${second + 1 + index * everySeconds}s`,
      scale: { name, replicas: index + 1 },
    })),
  ];
}

function lookalike(random: Random, at: string): object[] {
  const name = "lookalike";
  const template = podTemplate(random, name);
  const labels = { ...template.metadata.labels, "app.kubernetes.io/name": "karpenter" };
  return [{ at, apply: [deployment(name, 1, { ...template, metadata: { labels } })] }];
}

/** Each befalls about a quarter of the storms, once. */
export function progressIncidents(random: Random, stormySeconds: number): object[] {
  return [missingDevice, urgentPods, lookalike].flatMap((incident) => {
    const second = random.between(0, stormySeconds);
    return random.chance(0.25) ? incident(random, `${second}s`, second) : [];
  });
}
