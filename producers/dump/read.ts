import { InputError } from "../../schemas/errors.ts";
import type { KarpenterEvent } from "../../schemas/karpenter-event.ts";
import { WATCHED_KINDS, type Entities, type WatchedKind } from "../../schemas/observations.ts";
import { showValue } from "../../schemas/problem.ts";
import { amountOf } from "../../schemas/values/resources.ts";
import { normalize } from "../normalize/index.ts";
import { karpenterEventOf } from "../normalize/karpenter-event.ts";
import { textAt } from "../normalize/raw.ts";
import { Templates } from "./buffer-targets.ts";
import { visitFile } from "./documents.ts";
import { filesAt, type DumpFile } from "./files.ts";
import { missingKindsOf } from "./missing.ts";
import { newestEventMs } from "./newest.ts";
import { GivenWorkloads } from "./workloads.ts";

export type Warn = (message: string) => void;

export interface Dump {
  /** Each kind's in the order of their keys, however the files were arranged. */
  entities: { [K in WatchedKind]: Entities[K][] };
  karpenterEvents: KarpenterEvent[];
  templates: Templates;
  workloads: GivenWorkloads;
  /** The kinds that it holds an object or a typed list of. */
  kinds: ReadonlySet<WatchedKind>;
  /** Whether it shows a cluster's nodes, even if there are none, as opposed to a few manifests. */
  isCluster: boolean;
  /** The newest time in it at which something has happened. */
  newestAtMs: number | undefined;
}

interface ReadOptions {
  warn: Warn;
  /** Gets every Kubernetes object whole, of the kinds that Kerf does not read too. */
  onObject?: (raw: unknown) => void;
}

interface Held<K extends WatchedKind> {
  entity: Entities[K];
  resourceVersion: number;
}

class Collector {
  readonly #tables: { [K in WatchedKind]?: Map<string, Held<K>> } = {};
  readonly #karpenterEvents: KarpenterEvent[] = [];
  readonly templates = new Templates();
  readonly workloads = new GivenWorkloads();
  #newestAtMs = -Infinity;
  #hasClusterPool = false;

  table<K extends WatchedKind>(kind: K): Map<string, Held<K>> {
    const tables: { [P in K]?: Map<string, Held<P>> } = this.#tables;
    return (tables[kind] ??= new Map<string, Held<K>>());
  }

  add(kind: WatchedKind, raw: unknown, listed: boolean, warn: Warn): void {
    const result = normalize(kind, raw);
    if (!result.ok) {
      const { key, problem } = result.rejected;
      const shownKey = /^[\w./:() -]{1,320}$/.test(key) ? key : showValue(key);
      throw new InputError([`${kind} ${shownKey}`, problem.field, problem.message].filter(Boolean).join(": "));
    }
    const { entity } = result;
    for (const problem of "budgets" in entity ? [entity.badBudget, entity.badSetting] : [])
      if (problem) warn(`${kind} ${result.key}: ${problem.field}: ${problem.message}; its nodes are left as they are`);
    const table = this.table(kind);
    const resourceVersion = Number(textAt(raw, "metadata", "resourceVersion"));
    // Where either has no version, the comparison with NaN is false and the later one wins.
    const isStale = resourceVersion < (table.get(result.key)?.resourceVersion ?? NaN);
    if (!isStale) table.set(result.key, { entity: result.entity, resourceVersion });
    this.#newestAtMs = Math.max(this.#newestAtMs, newestEventMs(kind, raw));
    if (kind === "NodePool" && (listed || result.entity.uid)) this.#hasClusterPool = true;
  }

  addEvent(raw: unknown): void {
    const event = karpenterEventOf(raw);
    if (!event) return;
    this.#karpenterEvents.push(event);
    this.#newestAtMs = Math.max(this.#newestAtMs, event.saidAtMs);
  }

  finish(): Dump {
    const kinds = new Set(WATCHED_KINDS.filter((kind) => this.#tables[kind]));
    const sorted = (kind: WatchedKind) =>
      [...this.table(kind)].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, { entity }]) => entity);
    const entities = Object.fromEntries(WATCHED_KINDS.map((kind) => [kind, sorted(kind)])) as Dump["entities"];
    const poolsHaveNodes = entities.NodePool.some(({ status }) => status.nodes || amountOf(status.resources, "cpu"));
    return {
      entities,
      karpenterEvents: this.#karpenterEvents,
      templates: this.templates,
      workloads: this.workloads,
      kinds,
      isCluster: kinds.has("Node") || (this.#hasClusterPool && !poolsHaveNodes),
      newestAtMs: Number.isFinite(this.#newestAtMs) ? this.#newestAtMs : undefined,
    };
  }
}

/** Whether the file held anything of Kubernetes. */
async function collect(file: DumpFile, collector: Collector, { warn, onObject }: ReadOptions): Promise<boolean> {
  let found = 0;
  const strays: unknown[] = [];
  await visitFile(file, {
    object(kind, raw, listed) {
      found++;
      if (kind) collector.add(kind, raw, listed, (message) => warn(`${file.name}: ${message}`));
      else if (textAt(raw, "kind") === "Event") collector.addEvent(raw);
      collector.templates.add(raw);
      collector.workloads.add(raw, file.name, listed);
      onObject?.(raw);
    },
    list(kind) {
      found++;
      if (kind) collector.table(kind);
    },
    stray: (value) => (strays[0] ??= value),
  });
  if (found > 0 && strays.length > 0) {
    const stray = showValue(strays[0]);
    throw new InputError(`${file.name}: is cut off, or has among its objects something with no kind: ${stray}`);
  }
  return found > 0;
}

/** Reads files, folders and `-` as one dump. Anything that would leave it incomplete is an InputError. */
export async function readDumps(paths: readonly string[], { warn, onObject }: ReadOptions): Promise<Dump> {
  const collector = new Collector();
  for (const path of paths) {
    const files = await filesAt(path);
    const skipped: string[] = [];
    for (const file of files) if (!(await collect(file, collector, { warn, onObject }))) skipped.push(file.name);
    if (skipped.length === files.length)
      throw new InputError(`${path === "-" ? "standard input" : path}: holds no Kubernetes objects`);
    for (const name of skipped) warn(`${name}: skipped, as it holds no Kubernetes objects`);
  }
  const dump = collector.finish();
  for (const warning of missingKindsOf(dump)) warn(warning);
  return dump;
}
