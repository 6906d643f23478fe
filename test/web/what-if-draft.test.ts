import { expect, test } from "vitest";
import { withMoment } from "../../analysis/source.ts";
import { poolSettings } from "../../analysis/views/settings.ts";
import { Changes } from "../../analysis/what-if/changes.ts";
import { normalizeNodePool } from "../../producers/normalize/node-pool.ts";
import { withoutNulls } from "../../simulator/world/api/admission.ts";
import { poolManifest } from "../../simulator/world/staging/restore/pools.ts";
import { draftOf, entriesOf, setOf } from "../../web/views/what-if/draft.ts";

const state = await withMoment(["examples/idle-cluster.yaml"], { warn() {} }, ({ state }) => state);
const { pools } = poolSettings(state);
const [{ yaml }] = pools;
const EMPTY = "default:kerf.dev/empty-after";

/** The settings of the pool that the changed arm gets. */
async function simulated(set, apply) {
  const changes = await Changes.of(apply ? [{ name: "apply", text: apply }] : [], set);
  const pool = normalizeNodePool(withoutNulls(changes.of(poolManifest(state.pools.get("default")))));
  return poolSettings({ ...state, pools: { values: () => [pool] } }).pools[0].settings.map(({ value }) => value);
}

test.each([
  ["nothing changed", {}, "10m"],
  ["a shorter clock", { set: ["default:consolidateAfter=1m"] }, "1m"],
  ["a shorter clock for every pool", { set: ["consolidateAfter=1m"] }, "1m"],
  ["the old time kept for empty nodes", { set: ["default:consolidateAfter=1m", `${EMPTY}=10m`] }, "10m"],
  ["emptied fields", { set: ["default:consolidateAfter=", "default:expireAfter=", `${EMPTY}=`] }, "0s"],
  [
    "the newer settings",
    { set: ["buy-ahead=off", "steer-scale-down=off", "surge=never"].map((each) => `default:kerf.dev/${each}`) },
    "10m",
  ],
  ["edited YAML", { apply: yaml.replace("10m", "2m") }, "2m"],
  ["YAML that leaves all to the defaults", { apply: yaml.replace(/ {2}disruption:[^]*/, "") }, "0s"],
  ["a field over the YAML", { apply: yaml.replace("10m", "2m"), set: ["default:consolidateAfter=10m"] }, "10m"],
  ["another pool's YAML", { apply: yaml.replace("10m", "2m").replace("name: default", "name: other") }, "10m"],
])("with %s, the form shows what is simulated", async (_, trial, emptyAfter) => {
  const draft = draftOf(trial);
  const entries = entriesOf(pools[0], draft);
  const set = setOf(pools, draft).map((pair) => pair.join("="));
  expect(entries.map((entry) => entry.simulated)).toEqual(await simulated(set, trial.apply));
  expect(entries.find(({ key }) => key === EMPTY).simulated).toBe(emptyAfter);
});

test("an edit that changes nothing is not sent, and half-typed YAML leaves the fields as they are", () => {
  const draft = draftOf({ set: ["default:consolidateAfter= 10m ", "budgets=1"], apply: "spec: [" });
  expect(setOf(pools, draft)).toEqual([["budgets", "1"]]);
});
