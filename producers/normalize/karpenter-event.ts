import { KARPENTER_COMPONENT, KarpenterEvent } from "../../schemas/karpenter-event.ts";
import { timeOf } from "../../schemas/kube/fields.ts";
import { textAt, valueAt } from "./raw.ts";

const LONGEST_MESSAGE = 500;
const LONGEST_REASON = 128;

/** Newest first, under their names in `v1` and in `events.k8s.io/v1`. */
const TIMES = [
  ["series", "lastObservedTime"],
  ["lastTimestamp"],
  ["deprecatedLastTimestamp"],
  ["eventTime"],
  ["metadata", "creationTimestamp"],
];
const COUNTS = [["series", "count"], ["count"], ["deprecatedCount"]];
const SOURCES = [
  ["source", "component"],
  ["deprecatedSource", "component"],
  ["reportingComponent"],
  ["reportingController"],
];

const shortened = (text: string, length: number): string =>
  Array.from(text.slice(0, 2 * length))
    .slice(0, length)
    .join("");

/** Undefined for anything but a readable Event that Karpenter published about one of the kinds it manages. */
export function karpenterEventOf(raw: unknown): KarpenterEvent | undefined {
  if (!SOURCES.some((path) => textAt(raw, ...path) === KARPENTER_COMPONENT)) return undefined;
  const about = valueAt(raw, "involvedObject") ?? valueAt(raw, "regarding");
  const [kind, name] = [textAt(about, "kind"), textAt(about, "name")];
  const namespace = textAt(about, "namespace") ?? "default";
  return KarpenterEvent.safeParse({
    subject: { kind, name: name && kind === "Pod" ? `${namespace}/${name}` : name },
    reason: shortened(textAt(raw, "reason") ?? "", LONGEST_REASON),
    message: shortened(textAt(raw, "message") ?? textAt(raw, "note") ?? "", LONGEST_MESSAGE),
    warning: textAt(raw, "type") === "Warning",
    saidAtMs: TIMES.map((path) => timeOf(valueAt(raw, ...path))).find((atMs) => atMs !== undefined),
    count: COUNTS.map((path) => valueAt(raw, ...path)).find(Number.isSafeInteger) ?? 1,
  }).data;
}
