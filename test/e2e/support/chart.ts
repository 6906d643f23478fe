/** The Helm chart, as the source of the CRDs and of the identity that every Kerf runs under. */
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { parse, parseAllDocuments } from "yaml";
import type { Admin, Json } from "./admin.ts";
import { CLUSTER } from "./catalog.ts";
import { TOOLS_DIR } from "./processes.ts";
import { HELM, tool } from "./tools.ts";

export const CHART = fileURLToPath(new URL("../../../charts/kerf", import.meta.url));
export const MODES = ["observe", "manage"] as const;
export type Mode = (typeof MODES)[number];

export const CRDS: Json[] = readdirSync(join(CHART, "definitions")).flatMap(
  (file) => parse(readFileSync(join(CHART, "definitions", file), "utf8")).items,
);

/** Without a kubeconfig it has no cluster, whatever the machine's own settings are. */
export async function helm(args: string[], values?: object, kubeconfig = "/dev/null"): Promise<string> {
  const env = { HOME: join(TOOLS_DIR, "helm-home"), KUBECONFIG: kubeconfig };
  const running = promisify(execFile)(tool("helm", HELM), [...args, ...(values ? ["--values", "-"] : [])], { env });
  running.child.stdin?.end(values && JSON.stringify(values));
  return (await running).stdout;
}

export async function render(values: object, release = "kerf", ...flags: string[]): Promise<Json[]> {
  const args = ["template", release, CHART, "--namespace", "kerf", ...flags];
  const text = await helm(args, { clusterName: CLUSTER, ...values });
  return parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
}

export const userOf = (mode: Mode) => `system:serviceaccount:kerf:kerf-${mode}`;
export const tokenOf = (adminToken: string, mode: Mode) => `${adminToken}-${mode}`;

/** Grants each mode's user what the chart grants that mode's service account, under the chart's admission policy. */
export async function grantChartRoles(admin: Admin): Promise<void> {
  const rendered = await Promise.all(MODES.map((mode) => render({ mode }, `kerf-${mode}`)));
  for (const object of rendered.flat())
    if (/^(rbac|admissionregistration)\./.test(object.apiVersion)) await admin.create(object);
}

let copies = 0;

/** A copy of a kubeconfig that `writeKubeconfig` made for the admin, with the chart's identity for that mode. */
export function kubeconfigFor(mode: Mode, path: string): string {
  const config = JSON.parse(readFileSync(path, "utf8"));
  const [{ user }] = config.users;
  if (!user.token?.startsWith("admin-") || MODES.some((other) => user.token.endsWith(other))) return path;
  user.token = tokenOf(user.token, mode);
  const copy = `${path}.${mode}.${copies++}`;
  writeFileSync(copy, JSON.stringify(config));
  return copy;
}
