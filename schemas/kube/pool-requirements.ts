/** What a NodePool may say about its nodes' labels. */
import { z } from "zod";
import { showValue } from "../problem.ts";
import { LABEL } from "../well-known.ts";
import { labels, refuse } from "./fields.ts";
import { KubeRequirement } from "./selectors.ts";

const AWS_KEYS = [
  "ec2nodeclass",
  "nitro-sandbox",
  ...["id", "type", "interruptible"].map((name) => `capacity-reservation-${name}`),
  ...["id", "partition"].map((name) => `placement-group-${name}`),
  ...["category", "family", "generation", "size", "memory", "local-nvme"].map((name) => `instance-${name}`),
  ...["cpu", "cpu-manufacturer", "cpu-sustained-clock-speed-mhz"].map((name) => `instance-${name}`),
  ...["network-bandwidth", "ebs-bandwidth", "hypervisor", "tenancy"].map((name) => `instance-${name}`),
  ...["capability-flex", "encryption-in-transit-supported"].map((name) => `instance-${name}`),
  ...["name", "manufacturer", "count", "memory"].map((name) => `instance-gpu-${name}`),
  ...["name", "manufacturer", "count"].map((name) => `instance-accelerator-${name}`),
];
export const KARPENTER_KEYS: ReadonlySet<string> = new Set([
  LABEL.capacityType,
  ...AWS_KEYS.map((name) => `karpenter.k8s.aws/${name}`),
]);
const RESERVED_DOMAIN = /^([^/]*\.)?karpenter\.(sh|k8s\.aws)\//;
export const LABEL_KEY = /^([a-z\d]([a-z\d.-]{0,251}[a-z\d])?\/)?[A-Za-z\d]([\w.-]{0,61}[A-Za-z\d])?$/;
export const LABEL_VALUE = /^([A-Za-z\d]([\w.-]{0,61}[A-Za-z\d])?)?$/;

export function faultOfKey(key: string, by = "a pool"): string | undefined {
  if (!LABEL_KEY.test(key)) return `${showValue(key)} is not a valid label key`;
  if (key === LABEL.hostname || key === LABEL.nodePool) return `${showValue(key)} may not be set by ${by}`;
  if (RESERVED_DOMAIN.test(key) && !KARPENTER_KEYS.has(key))
    return `${showValue(key)} is in a reserved domain, and is not one of its well-known keys`;
  return undefined;
}

export function faultOfValues(operator: string, values: readonly string[]): string | undefined {
  if (operator === "In" && values.length === 0) return "must not be empty for the operator In";
  return /^[GL]te?$/.test(operator) && !/^\+?\d{1,19}$/.test(values.join(","))
    ? `must be one whole number, 0 or more, for ${operator}, not ${showValue(values.join(", "))}`
    : undefined;
}

const requirement = KubeRequirement.superRefine(({ key, operator, values: given, minValues }, context) => {
  const values = given ?? [];
  const fault = faultOfKey(key);
  if (fault) refuse(context, fault, ["key"]);
  const valuesFault = faultOfValues(operator, values);
  if (valuesFault) refuse(context, valuesFault, ["values"]);
  if (operator === "In" && minValues && minValues > values.length)
    refuse(context, `is ${minValues}, but only ${values.length} values are listed`, ["minValues"]);
});

export const poolRequirements = z.array(requirement).max(100);

export const poolLabels = labels.superRefine((given, context) => {
  for (const [key, value] of Object.entries(given)) {
    const fault = faultOfKey(key) ?? (!LABEL_VALUE.test(value) && `${showValue(value)} is not a valid label value`);
    if (fault) refuse(context, fault, [key]);
  }
});
