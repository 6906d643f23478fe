import { brokersOf } from "../../log/kafka/address.ts";
import { emptyState, type State } from "../../projections/state.ts";
import { clusterIdOf } from "../../schemas/fleet/report.ts";
import { SUMMARY_VERSION, type Summary } from "../../schemas/fleet/summary.ts";
import { LiveObject } from "../../schemas/kube-live.ts";
import { VERSION } from "../../schemas/version.ts";
import type { Environment } from "../environment.ts";
import { figuresOf } from "./figures.ts";

type Refused = Pick<Environment, "clock" | "kube" | "log" | "mode" | "origin" | "fleet">;

/**
 * For a Kerf that is about to exit. On one Kafka, the second cluster of a name is refused the topic and never becomes a
 * writer, so this is the only way for the hub to hear of it. `state` is that of the log, as far as it was read.
 */
export async function reportIfNameTaken({ clock, kube, log, mode, origin, fleet }: Refused, state: State | undefined) {
  const holder = state?.facts.writer;
  // In a folder, the summary would replace the other cluster's.
  if (!fleet || !holder || !brokersOf(log.location)) return;
  const clusterUid = LiveObject.parse(await kube.get({ kind: "Namespace", name: "kube-system" })).metadata.uid;
  if (clusterUid === holder.clusterUid) return;
  const problems = ["Kerf does not run there, as another cluster has the log of this name"];
  const summary: Summary = {
    v: SUMMARY_VERSION,
    name: log.cluster,
    labels: fleet.labels,
    writer: { origin, mode, version: VERSION, clusterUid },
    atMs: Math.floor(clock.nowMs()),
    head: { seq: 0, hash: "" },
    figures: { ...figuresOf(emptyState()), problems },
  };
  await fleet.uplink.publish(`${clusterIdOf(log.cluster, clusterUid)} ${mode}`, JSON.stringify(summary));
}
