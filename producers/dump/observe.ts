import { keyOf } from "../../schemas/objects/common.ts";
import {
  WATCHED_KINDS,
  type Entities,
  type Observation,
  type Rejected,
  type WatchedKind,
} from "../../schemas/observations.ts";
import { Mirror } from "../mirror.ts";
import type { Dump, Warn } from "./read.ts";

export type Known = { [K in WatchedKind]: Iterable<Entities[K]> };

/** A working cluster is hardly ever without these, so a dump that has none was taken without them. */
const LASTING_KINDS: readonly WatchedKind[] = ["NodePool", "EC2NodeClass", "Namespace", "StorageClass"];

interface Options {
  warn?: Warn;
  /** The rejections that stand in the log, which a readable object lifts. */
  rejected?: readonly Rejected[];
}

function changesOf<K extends WatchedKind>(kind: K, dump: Dump, known: Iterable<Entities[K]>, options: Options) {
  const mirror = new Mirror(kind, known, options.rejected ?? []);
  const entities: Entities[K][] = dump.entities[kind];
  const seen = entities.flatMap((entity) => mirror.accept(entity));
  const gone = mirror.removeAllBut(new Set(entities.map(keyOf)));
  if (dump.kinds.has(kind) || gone.length === 0) return { seen, gone };
  const allGone = dump.isCluster && !LASTING_KINDS.includes(kind);
  options.warn?.(`the dump has no ${kind} objects; the log's ${gone.length} are ${allGone ? "taken as gone" : "kept"}`);
  return { seen, gone: allGone ? gone : [] };
}

/** What has changed between the state that a log holds and a dump. Pods come after their nodes, and go before them. */
export function observeDump(dump: Dump, known: Known, options: Options = {}): Observation[] {
  const changes = WATCHED_KINDS.map((kind) => changesOf(kind, dump, known[kind], options));
  return [...changes.flatMap(({ seen }) => seen), ...changes.toReversed().flatMap(({ gone }) => gone)];
}
