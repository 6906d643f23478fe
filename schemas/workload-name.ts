/** How a workload is named: on the command line, in the API, and in sentences. */
export const WORKLOAD_KINDS = ["Deployment", "StatefulSet", "Job", "CronJob"] as const;
export type WorkloadKind = (typeof WORKLOAD_KINDS)[number];

export interface WorkloadName {
  kind: WorkloadKind;
  namespace: string;
  name: string;
}

/** As kubectl takes them: singular, plural or short, and with or without their group. */
const SPELLINGS: Record<WorkloadKind, RegExp> = {
  Deployment: /^(deploy|deployments?)((\.v1)?\.apps)?$/i,
  StatefulSet: /^(sts|statefulsets?)((\.v1)?\.apps)?$/i,
  Job: /^jobs?((\.v1)?\.batch)?$/i,
  CronJob: /^(cj|cronjobs?)((\.v1)?\.batch)?$/i,
};

/** Reads `deployment/web`, `deployment/shop/web`, and `Deployment shop/web`. */
export function parseWorkload(text: string): (Omit<WorkloadName, "namespace"> & { namespace?: string }) | undefined {
  const [, spelling = "", namespace, name] = /^([^/ ]+)[/ ](?:([^/ ]+)\/)?([^/ ]+)$/.exec(text) ?? [];
  const kind = WORKLOAD_KINDS.find((each) => SPELLINGS[each].test(spelling));
  return kind && name !== undefined ? { kind, namespace, name } : undefined;
}

/** Such as `deployment/shop/web`, which `explain` takes. */
export const workloadPath = ({ kind, namespace, name }: WorkloadName): string =>
  `${kind.toLowerCase()}/${namespace}/${name}`;

/** Such as `Deployment shop/web`. */
export const workloadTitle = ({ kind, namespace, name }: WorkloadName): string => `${kind} ${namespace}/${name}`;
