// How large the API's view of a 5,000-node cluster is, and how long it takes to make.
import { gzipSync } from "node:zlib";
import { clusterView } from "../dist/analysis/views/cluster.js";
import { sampleOf } from "../dist/analysis/views/samples.js";
import { LARGE, stateOf, turn } from "./support/cluster.js";

const RUNS = 7;

const state = stateOf(LARGE);
turn(state);
const span = { first: "", last: "", lastSeq: state.seq };

function medianCpuMs(work) {
  const times = Array.from({ length: RUNS }, () => {
    const before = process.cpuUsage();
    work();
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000;
  });
  return Math.round(times.sort((a, b) => a - b)[(RUNS - 1) / 2]);
}

const view = () => JSON.stringify(clusterView(state, span, true));
const kibibytes = (bytes) => Math.round(Buffer.byteLength(bytes) / 1024);
console.log(`${state.nodes.size} nodes and ${state.pods.size} pods; the median CPU time of ${RUNS} runs`);
console.log(
  `The live view: ${medianCpuMs(view)} ms, ${kibibytes(view())} KiB, ${kibibytes(gzipSync(view(), { level: 1 }))} KiB as sent`,
);
console.log(`One point of its series: ${medianCpuMs(() => sampleOf(state))} ms`);
