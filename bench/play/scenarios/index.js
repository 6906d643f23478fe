import * as batch from "./batch.js";
import * as burst from "./burst.js";
import * as deadKubelet from "./dead-kubelet.js";
import * as drift from "./drift.js";
import * as flapping from "./flapping.js";
import * as fragmented from "./fragmented.js";
import * as idle from "./idle.js";
import * as scaleOut from "./scale-out.js";
import * as singles from "./singles.js";
import * as spike from "./spike.js";
import * as tide from "./tide.js";

const SLOW_ROLL = { nodes: 12, budget: "1", maxUnavailable: "1", startSeconds: 40 };

/** Each has `defaults` for its settings, and `play`. That is given what `prepare`, if there is one, made of the settings. */
export const SCENARIOS = new Map([
  ["tide", tide],
  ["batch", batch],
  ["singles", singles],
  ["slow-roll", { play: drift.play, defaults: { ...drift.defaults, ...SLOW_ROLL } }],
  ["burst", burst],
  ["scale-out", scaleOut],
  ["spike", spike],
  ["fragmented", fragmented],
  ["drift", drift],
  ["idle", idle],
  ["dead-kubelet", deadKubelet],
  ["flapping", flapping],
]);
