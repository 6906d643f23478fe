// Services follow a wave of traffic as an autoscaler would, and one of them is redeployed each minute.
import { deployment, nodePool, pdb, requireZoneSpread } from "../manifests.js";

const REQUESTS = [
  ["250m", "512Mi"],
  ["500m", "2Gi"],
  ["1", "1Gi"],
  ["1", "4Gi"],
  ["2", "3Gi"],
  ["500m", "3Gi"],
];
const AUTOSCALER_SECONDS = 15;
const GREATEST_LAG = 0.15;

export const defaults = {
  services: 12,
  singles: 6,
  period: 600,
  seconds: 1200,
  deployEverySeconds: 60,
  budget: "20%",
  consolidateAfter: "30s",
};

function wavingService({ pick, random }, index) {
  const [name, [cpu, memory], low] = [`service-${index}`, pick(REQUESTS), pick([3, 4, 6])];
  const topologySpreadConstraints = index % 3 ? [] : [requireZoneSpread(name)];
  const manifest = deployment(name, low, { cpu, memory, startSeconds: 10, topologySpreadConstraints });
  return { name, manifest, low, high: low * pick([3, 4, 6]), lag: random() * GREATEST_LAG };
}

function replicasAt(periods, { low, high, lag }) {
  const height = (1 - Math.cos(2 * Math.PI * Math.max(periods - lag, 0))) / 2;
  return Math.round(low + (high - low) * height);
}

export async function play(
  stage,
  { services, singles, period, seconds, deployEverySeconds, budget, consolidateAfter },
) {
  const pool = nodePool({ consolidateAfter, budget });
  const waves = Array.from({ length: services }, (_, index) => wavingService(stage, index));
  const lone = Array.from({ length: singles }, (_, index) => `single-${index}`);
  await stage.create(pool);
  await stage.addNodes(pool, Array(9).fill("m6a.2xlarge"));
  for (const { name, manifest } of waves) await stage.create(pdb(name, "25%"), manifest);
  for (const name of lone) await stage.create(deployment(name, 1, { cpu: "250m", memory: "512Mi", startSeconds: 20 }));
  await stage.startController();
  const pods = waves.reduce((sum, { low }) => sum + low, singles);
  await stage.expect("the services run", () => stage.readyCount() >= pods);
  await stage.wait(30);

  stage.meter.services = [...waves.map(({ name }) => name), ...lone];
  stage.meter.begin();
  for (let second = 0; second < seconds; second += AUTOSCALER_SECONDS) {
    for (const wave of waves) await stage.scale(wave.manifest, replicasAt(second / period, wave));
    if (waves.length > 0 && deployEverySeconds > 0 && second > 0 && second % deployEverySeconds === 0) {
      const template = { metadata: { annotations: { release: `${second}` } } };
      await stage.admin.patch(stage.pick(waves).manifest, { spec: { template } });
    }
    await stage.untilSecond(second + AUTOSCALER_SECONDS);
  }
  return {};
}
