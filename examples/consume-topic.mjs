// Consumes a cluster's log, and prints each removal that Kerf starts, beside what the fleet then costs.
//
//   node consume-topic.mjs kafka://localhost:9092 [CLUSTER] [--follow]
//
// A folder or an export works in place of the URL.
import { parseArgs } from "node:util";
import { Folder, machinesOf, openReader, priceOf } from "kerf";

const { values, positionals } = parseArgs({ options: { follow: { type: "boolean" } }, allowPositionals: true });
const [location = "kafka://localhost:9092", cluster] = positionals;

function describeFleet(state) {
  const machines = machinesOf(state).filter(({ node }) => node);
  const micros = machines.reduce((sum, machine) => sum + (priceOf(state, machine) ?? 0), 0);
  return `${machines.length} nodes cost $${(micros / 1e6).toFixed(2)} an hour`;
}

const log = await openReader(location, { cluster });
const folder = new Folder();
try {
  // For only what is new, add `from: { keyframeAtMs: Infinity }`.
  for await (const records of log.read({ follow: values.follow })) {
    for (const record of records) {
      folder.add(record);
      if (!folder.state || record.type !== "Decision" || record.data.advice) continue;
      const targets = record.data.commands.flatMap((command) => (command.type === "Disrupt" ? command.remove : []));
      for (const { node, instanceId, reason } of targets) {
        const time = new Date(record.atMs).toISOString();
        console.log(`${time} removing ${node ?? instanceId} (${reason.kind}); ${describeFleet(folder.state)}`);
      }
    }
  }
  if (folder.state) console.log(`${log.cluster} as of record ${folder.state.seq}: ${describeFleet(folder.state)}`);
} finally {
  await log.close();
}
