import type { WorkloadName } from "../schemas/workload-name.ts";

export type Values = Readonly<Record<string, string | number | readonly string[] | undefined>>;

/** With its `?`. Colons stay as they are, so that a time can be read in a link. */
export function queryOf(values: Values, base = ""): string {
  const query = new URLSearchParams(base);
  for (const [name, value] of Object.entries(values)) {
    query.delete(name);
    for (const each of [value ?? []].flat()) if (each !== "") query.append(name, String(each));
  }
  return query.size > 0 ? `?${query.toString().replaceAll("%3A", ":")}` : "";
}

/** The address of each view of a cluster, at the moment `at` or else live. */
export function pathsOf(cluster: string, at: string | undefined) {
  const to = (segments: string[], query: Values = {}) =>
    `/clusters/${[cluster, ...segments].map(encodeURIComponent).join("/")}${queryOf({ at, ...query })}`;
  return {
    overview: (query?: Values) => to([], query),
    node: (name: string) => to(["nodes", name]),
    pod: (name: string) => to(["pods", ...name.split("/")]),
    pool: (name: string) => to(["pools", name]),
    workloads: (query?: Values) => to(["workloads"], query),
    workload: ({ kind, namespace, name }: WorkloadName) => to(["workloads", kind.toLowerCase(), namespace, name]),
    decision: (id: string, query?: Values) => to(["decisions", id], query),
    whatIf: (query?: Values) => to(["what-if"], query),
    audit: (query?: Values) => to(["audit"], query),
  };
}
export type Paths = ReturnType<typeof pathsOf>;
