import { z } from "zod";
import { unorderedDigestOf } from "../digests.ts";
import type { Problem } from "../objects/common.ts";
import { Family, type BlockDevice, type ClassSpec, type ImageTerm } from "../objects/node-class.ts";
import { fieldOf, problemOf, showValue } from "../problem.ts";
import { digestOf } from "../values/canonical.ts";
import { own } from "../values/scalars.ts";
import { TAG } from "../well-known.ts";
import { isWindowsFamily } from "../windows.ts";
import { isMapping } from "./fields.ts";
import { BOTTLEROCKET_KUBELET, CLASS_FIELDS } from "./node-class-fields.ts";
import { hardwareOf } from "./node-class-hardware.ts";
import { droppedKeysIn, userDataProblem } from "./node-class-user-data.ts";
import { windowsKubeletProblem } from "./node-class-windows.ts";

type Fields = { [Key in keyof typeof CLASS_FIELDS]?: NonNullable<z.infer<(typeof CLASS_FIELDS)[Key]>> };
type Refuse = (path: PropertyKey[], message: string) => void;

export const NOT_SUPPORTED = "is not supported by Kerf";
const ALIAS_FAMILIES: Record<string, Family> = {
  al2023: "AL2023",
  bottlerocket: "Bottlerocket",
  windows2019: "Windows2019",
  windows2022: "Windows2022",
  windows2025: "Windows2025",
};
const RESERVED_TAGS = new Set<string>(Object.values(TAG));

const disk = (deviceName: string, sizeGiB: number) => ({ deviceName, sizeGiB, volumeType: "gp3", encrypted: true });
const WINDOWS_DISKS = [disk("/dev/sda1", 50)];
const DEFAULT_DISKS: Record<Family, BlockDevice[]> = {
  AL2023: [disk("/dev/xvda", 20)],
  Bottlerocket: [disk("/dev/xvda", 4), disk("/dev/xvdb", 20)],
  Windows2019: WINDOWS_DISKS,
  Windows2022: WINDOWS_DISKS,
  Windows2025: WINDOWS_DISKS,
  Custom: [],
};

type Compact<T> = { [Key in keyof T]: Exclude<T[Key], null> };

/** Without the keys that are null or undefined. */
const compact = <T extends object>(fields: T) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null && value !== undefined)) as Compact<T>;

const saysNothing = (value: unknown): boolean =>
  value === null || value === undefined || (typeof value === "object" && Object.keys(value).length === 0);

/** The two halves of `family@version`. `family` is undefined where Kerf has no images for it. */
export function parseAlias(alias: string): { family?: Family; version: string } {
  const [, name = "", version = ""] = /^(\w+)@([\w.-]+)$/.exec(alias) ?? [];
  return { family: own(ALIAS_FAMILIES, name), version };
}

/** The family of the class's images, which for a Custom one is its alias's. */
export function imageFamilyOf({ family, imageTerms = [] }: Pick<ClassSpec, "family"> & Partial<ClassSpec>): Family {
  const alias = imageTerms[0]?.alias;
  return (family === "Custom" && alias !== undefined ? parseAlias(alias).family : undefined) ?? family;
}

/** Each field is read alone, so that one fault hides neither another nor the fields that are sound. */
function readFields(spec: Record<string, unknown>, problems: Problem[]): Fields {
  const fields: Record<string, unknown> = {};
  for (const [key, schema] of Object.entries(CLASS_FIELDS)) {
    const { data, error } = schema.safeParse(spec[key], { reportInput: true });
    for (const issue of error?.issues ?? [])
      problems.push(problemOf(new z.ZodError([{ ...issue, path: ["spec", key, ...issue.path] }])));
    fields[key] = data ?? undefined;
  }
  for (const key of Object.keys(spec).sort()) {
    if (!Object.hasOwn(CLASS_FIELDS, key) && !saysNothing(spec[key]))
      problems.push({ field: fieldOf(["spec", key]), message: NOT_SUPPORTED });
  }
  return fields;
}

function familyOf({ amiFamily, amiSelectorTerms }: Fields, refuse: Refuse): Family {
  const named = Family.safeParse(amiFamily).data;
  if (amiFamily && !named) refuse(["amiFamily"], `${showValue(amiFamily)} ${NOT_SUPPORTED}`);
  const index = amiSelectorTerms?.findIndex((term) => term.alias) ?? -1;
  const alias = amiSelectorTerms?.[index]?.alias;
  if (!alias) {
    if (!amiFamily && amiSelectorTerms) refuse(["amiFamily"], "is required where no term has an alias");
    return named ?? "Custom";
  }
  const path = ["amiSelectorTerms", index, "alias"];
  const { family, version } = parseAlias(alias);
  if (!family)
    refuse(path, `must be al2023@VERSION, bottlerocket@VERSION or windowsYEAR@latest, not ${showValue(alias)}`);
  if (isWindowsFamily(family) && version !== "latest")
    refuse(path, "must end in @latest: AWS names no other for Windows");
  if (family && named && named !== family && named !== "Custom") refuse(["amiFamily"], `must be ${family} or Custom`);
  if (amiSelectorTerms.length > 1 || Object.keys(compact(amiSelectorTerms[0] ?? {})).length > 1)
    refuse(path, "must stand alone");
  return named ?? family ?? "Custom";
}

function checkAcrossFields(fields: Fields, family: Family, refuse: Refuse): void {
  if (!fields.role === !fields.instanceProfile) refuse(["role"], "or spec.instanceProfile is required, but not both");
  for (const key of Object.keys(fields.tags ?? {})) {
    if (RESERVED_TAGS.has(key) || key.startsWith("kubernetes.io/cluster/"))
      refuse(["tags", key], "marks what a cluster owns, and cannot be set");
  }
  for (const [key, value] of Object.entries(fields.kubelet ?? {})) {
    // Bottlerocket has no podsPerCore, which Karpenter ignores there too.
    if (value === null || key === "podsPerCore") continue;
    if (family === "Bottlerocket" && !Object.hasOwn(BOTTLEROCKET_KUBELET, key))
      refuse(["kubelet", key], `${NOT_SUPPORTED} on Bottlerocket`);
    else if (key === "registerWithTaints") refuse(["kubelet", key], "cannot be set: taints belong in the NodePool");
    else if (isWindowsFamily(family)) {
      const problem = windowsKubeletProblem(key, value);
      if (problem) refuse(["kubelet", key], problem);
    }
  }
  if (
    fields.associatePublicIPAddress &&
    (fields.networkInterfaces ?? []).filter(({ type }) => type === "interface").length > 1
  )
    refuse(
      ["associatePublicIPAddress"],
      "cannot be true: EC2 gives no public address to an instance with several interfaces",
    );
  const problem = fields.userData && userDataProblem(family, fields.userData);
  if (problem) refuse(["userData"], problem);
}

function blockDevicesOf({ blockDeviceMappings = [] }: Fields, family: Family): BlockDevice[] {
  if (blockDeviceMappings.length === 0) return DEFAULT_DISKS[family];
  return blockDeviceMappings.map(({ ebs: { volumeSize, kmsKeyID, snapshotID, ...ebs }, ...device }) =>
    compact({ ...device, ...ebs, sizeGiB: volumeSize, kmsKeyId: kmsKeyID, snapshotId: snapshotID }),
  );
}

function reservationTermsOf({ capacityReservationSelectorTerms: terms = [] }: Fields): ClassSpec["reservationTerms"] {
  if (terms.length === 0) return undefined;
  return terms.map(({ id, tags, ownerID, instanceMatchCriteria }) =>
    compact({ id, tags, ownerId: ownerID, match: instanceMatchCriteria }),
  );
}

/** Never throws: whatever cannot be read or honoured is named in `unsupported`. */
export function readClassSpec(raw: unknown): ClassSpec {
  const spec = isMapping(raw) ? raw : {};
  const unsupported: Problem[] = [];
  const refuse: Refuse = (path, message) => unsupported.push({ field: fieldOf(["spec", ...path]), message });
  const fields = readFields(spec, unsupported);
  const family = familyOf(fields, refuse);
  checkAcrossFields(fields, family, refuse);
  const { maxPods, podsPerCore, kubeReserved, systemReserved, evictionHard } = fields.kubelet ?? {};
  const kubeletDigest = fields.kubelet && unorderedDigestOf(spec.kubelet);
  const isSoundToml = family === "Bottlerocket" && !unsupported.some(({ field }) => field === "spec.userData");
  const droppedKeys = isSoundToml ? droppedKeysIn(fields.userData ?? "") : [];
  if (isWindowsFamily(family) && fields.instanceStorePolicy)
    droppedKeys.push({ field: "spec.instanceStorePolicy", message: "has no effect on Windows" });
  return compact({
    digest: digestOf(spec),
    family,
    subnetTerms: (fields.subnetSelectorTerms ?? []).map(compact),
    securityGroupTerms: (fields.securityGroupSelectorTerms ?? []).map(compact),
    imageTerms: (fields.amiSelectorTerms ?? []).map((term): ImageTerm => compact(term)),
    reservationTerms: reservationTermsOf(fields),
    role: fields.role,
    instanceProfile: fields.instanceProfile,
    kubelet: compact({ maxPods, podsPerCore, kubeReserved, systemReserved, evictionHard, digest: kubeletDigest }),
    blockDeviceMappings: blockDevicesOf(fields, family),
    instanceStorePolicy: isWindowsFamily(family) ? undefined : fields.instanceStorePolicy,
    metadataOptions: {
      httpEndpoint: fields.metadataOptions?.httpEndpoint ?? "enabled",
      httpProtocolIPv6: fields.metadataOptions?.httpProtocolIPv6 ?? "disabled",
      httpPutResponseHopLimit: fields.metadataOptions?.httpPutResponseHopLimit ?? 1,
      httpTokens: fields.metadataOptions?.httpTokens ?? "required",
    },
    tags: fields.tags ?? {},
    detailedMonitoring: fields.detailedMonitoring,
    associatePublicIpAddress: fields.associatePublicIPAddress,
    ipPrefixCount: fields.ipPrefixCount,
    context: fields.context,
    ...hardwareOf(fields),
    userDataHash: fields.userData ? digestOf(fields.userData) : undefined,
    droppedKeys: droppedKeys.length > 0 ? droppedKeys : undefined,
    unsupported,
  });
}
