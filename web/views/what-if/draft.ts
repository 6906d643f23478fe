/** What the form holds, and the value that each of its settings will be simulated with. */
import { loadAll } from "js-yaml";
import type { PoolSetting, PoolSettings } from "../../../schemas/api/settings.ts";
import { HOUR } from "../../../schemas/values/time.ts";
import type { WhatIfRequest } from "../../../schemas/what-if.ts";

type Pool = PoolSettings["pools"][number];
type Pair = [key: string, value: string];

export interface Draft {
  edits: ReadonlyMap<string, string>;
  /** Undefined while it is the pool's own YAML. */
  apply: string | undefined;
  periodMs: number;
}

export interface Entry extends PoolSetting {
  typed: string;
  simulated: string;
  /** What would be simulated had nothing been typed here. */
  untouched: string;
  isFollowing: boolean;
}

/** `KEY=VALUE`, whose value may hold another `=`. */
function pairOf(text: string): Pair {
  const [key = "", ...value] = text.split("=");
  return [key, value.join("=")];
}

export const draftOf = ({ set = [], apply, since = "", until = "" }: WhatIfRequest): Draft => ({
  edits: new Map(set.map(pairOf)),
  apply,
  periodMs: Date.parse(until) - Date.parse(since) || HOUR,
});

export function withEdit(draft: Draft, key: string, value: string | undefined): Draft {
  const edits = new Map(draft.edits);
  if (value === undefined) edits.delete(key);
  else edits.set(key, value);
  return { ...draft, edits };
}

const valueAt = (raw: unknown, ...path: string[]): unknown =>
  path.reduce((value, key) => (value as Record<string, unknown> | null | undefined)?.[key], raw);

function poolIn(yaml: string, name: string): unknown {
  try {
    return loadAll(yaml)
      .flatMap((document) => valueAt(document, "items") ?? document)
      .findLast((each) => valueAt(each, "kind") === "NodePool" && valueAt(each, "metadata", "name") === name);
  } catch {
    // It is half typed. A run says what is wrong with it.
    return undefined;
  }
}

export function entriesOf({ name, yaml, settings }: Pool, { edits, apply = "" }: Draft): Entry[] {
  const manifest = poolIn(apply, name) ?? poolIn(yaml, name);
  const entries: Entry[] = [];
  for (const setting of settings) {
    const { key, path, follows } = setting;
    const unset = setting.unset ?? entries.find((entry) => entry.key === follows)?.simulated ?? "";
    const written = valueAt(manifest, ...path);
    const forAll = edits.get(key.slice(name.length + 1));
    const given = forAll ?? (typeof written === "string" || typeof written === "number" ? `${written}` : "");
    const edit = edits.get(key);
    const own = (edit ?? given).trim();
    const untouched = given || unset;
    const isFollowing = follows !== undefined && own === "";
    entries.push({ ...setting, typed: edit ?? untouched, simulated: own || unset, untouched, isFollowing });
  }
  return entries;
}

/** The edits that change something. */
export function setOf(pools: readonly Pool[], draft: Draft): Pair[] {
  const edited = pools.filter(({ settings }) => settings.some(({ key }) => draft.edits.has(key)));
  const entries = edited.flatMap((pool) => entriesOf(pool, draft));
  const isIdle = (key: string) => entries.some((entry) => entry.key === key && entry.simulated === entry.untouched);
  return [...draft.edits].flatMap(([key, value]): Pair[] => (isIdle(key) ? [] : [[key, value.trim()]]));
}
