import { withMoment } from "../../analysis/source.ts";
import { fold } from "../../projections/fold.ts";
import { json, saved } from "../cli/support.ts";
import { claim, merge, NINE, node, pod, pool } from "../support/manifests.ts";

export const MINUTES = 60_000;
export const AT = ["--at", "2027-01-04T09:00:00Z"];
/** The only type on sale, at 10 cents an hour: $73 a month. */
export const prices = () => ["--prices", saved({ "m6i.large": 0.1 })];
export const dumpOf = (...objects) => saved({ apiVersion: "v1", kind: "List", items: objects.flat(Infinity) });
export const ask = (command, objects, ...flags) => json(command, dumpOf(objects), ...AT, ...prices(), ...flags);

const requirements = [{ key: "karpenter.sh/capacity-type", operator: "In", values: ["on-demand"] }];
export const onDemand = (options = {}, patch = {}) =>
  merge(pool(options, { spec: { template: { spec: { requirements } } } }), patch);
export const repacking = (options = {}, patch = {}) =>
  onDemand({ consolidationPolicy: "WhenEmptyOrUnderutilized", ...options }, patch);
export const host = (name, options = {}, patch = {}) => [node(name, options, patch), claim(name, options)];
/** A node with one pod of that name, which takes a twentieth of it unless told otherwise. */
export const hosting = (name, options = {}) => [host(name), pod(name, { on: name, ...options })];
export const minutesAgo = (minutes) => NINE - minutes * MINUTES;

/** Asks about a dump after records that only a running controller writes. */
export const askAfter = (objects, events, question) =>
  withMoment([dumpOf(objects)], { warn() {}, prices: { "m6i.large": 100_000 }, at: { atMs: NINE } }, (moment) => {
    const { state } = moment;
    for (const event of events) fold(state, { ...event, cluster: state.cluster, seq: state.seq + 1, atMs: NINE });
    return question(moment);
  });
export const rejected = (kind, key, field) => ({
  type: "ObjectRejected",
  data: { kind, key, problem: { field, message: "must be a duration" } },
});
