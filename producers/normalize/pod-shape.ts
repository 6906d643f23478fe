import type { KubePod, KubePodAffinity, KubePodAffinityTerm, KubePodSpec } from "../../schemas/kube/pod.ts";
import type { HostPort, PodAffinityTerm, PodShape, SpreadConstraint } from "../../schemas/objects/pod.ts";
import type { Selector } from "../../schemas/values/requirements.ts";
import { own, type Labels } from "../../schemas/values/scalars.ts";
import { SECOND } from "../../schemas/values/time.ts";
import { PRIVATE_ADDRESS, runsWindows } from "../../schemas/windows.ts";
import { nonEmpty, present } from "./common.ts";
import { effectiveRequests, isSidecar } from "./pod-requests.ts";
import { labelSelectorOf, nodeTermOf } from "./selectors.ts";

const CRITICAL_PRIORITIES = { "system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000 };
const DEFAULT_GRACE_SECONDS = 30;
/** Kubernetes sets no bound. At a century, adding it to a time still gives a time. */
const LONGEST_GRACE_SECONDS = 100 * 365 * 24 * 3600;

/** Every cluster has these PriorityClasses. */
export const isSystemClass = (name: string): boolean => Object.hasOwn(CRITICAL_PRIORITIES, name);

type Keyed = Pick<KubePodAffinityTerm, "labelSelector" | "matchLabelKeys" | "mismatchLabelKeys">;

/** Adds the pod's own values of the keys that the term names, unless the API server already has. */
function selectorWithKeys(term: Keyed, labels: Labels): Selector | undefined {
  const selector = labelSelectorOf(term.labelSelector);
  if (!selector) return undefined;
  for (const operator of ["In", "NotIn"] as const) {
    for (const key of (operator === "In" ? term.matchLabelKeys : term.mismatchLabelKeys) ?? []) {
      const value = own(labels, key);
      const merged = selector.some(
        (each) => each.key === key && each.operator === operator && each.values.length === 1,
      );
      if (value !== undefined && !merged) selector.push({ key, operator, values: [value] });
    }
  }
  return selector;
}

function podTermsOf(affinity: KubePodAffinity, labels: Labels): PodAffinityTerm[] | undefined {
  if (!affinity) return undefined;
  const termOf = (term: KubePodAffinityTerm, weight?: number): PodAffinityTerm =>
    present({
      topologyKey: term.topologyKey,
      selector: selectorWithKeys(term, labels),
      namespaces: nonEmpty(term.namespaces),
      namespaceSelector: labelSelectorOf(term.namespaceSelector),
      weight,
    });
  const required = affinity.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const preferred = affinity.preferredDuringSchedulingIgnoredDuringExecution ?? [];
  return nonEmpty([
    ...required.map((term) => termOf(term)),
    ...preferred.map(({ podAffinityTerm, weight }) => termOf(podAffinityTerm, weight)),
  ]);
}

const spreadOf = (spec: KubePodSpec, labels: Labels): SpreadConstraint[] | undefined =>
  spec.topologySpreadConstraints?.map((constraint) =>
    present({
      topologyKey: constraint.topologyKey,
      maxSkew: constraint.maxSkew,
      required: constraint.whenUnsatisfiable !== "ScheduleAnyway",
      selector: selectorWithKeys(constraint, labels),
      minDomains: constraint.minDomains,
      honorsNodeAffinity: constraint.nodeAffinityPolicy !== "Ignore",
      honorsTaints: constraint.nodeTaintsPolicy === "Honor",
    }),
  );

function hostPortsOf(spec: KubePodSpec): HostPort[] {
  const hostPorts: HostPort[] = [];
  for (const container of [...(spec.initContainers?.filter(isSidecar) ?? []), ...spec.containers]) {
    for (const { hostPort, containerPort, protocol, hostIP } of container.ports ?? []) {
      const port = hostPort || (spec.hostNetwork && containerPort);
      const ip = hostIP && hostIP !== "0.0.0.0" ? hostIP : undefined;
      if (port) hostPorts.push(present({ port, protocol: protocol || "TCP", ip }));
    }
  }
  return hostPorts;
}

function deviceClaimsOf({ resourceClaims: claims }: KubePodSpec): PodShape["deviceClaims"] {
  if (!claims?.length) return undefined;
  const templates = claims.flatMap(({ resourceClaimTemplateName }) => resourceClaimTemplateName || []);
  const named = claims.flatMap(({ resourceClaimName }) => resourceClaimName || []);
  return templates.length + named.length === claims.length ? { templates, named: [...new Set(named)] } : undefined;
}

function gracePeriodMsOf(spec: KubePodSpec): number {
  const seconds = spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS;
  return (seconds < 0 ? 1 : Math.min(Math.ceil(seconds), LONGEST_GRACE_SECONDS)) * SECOND;
}

export function shapeOf(spec: KubePodSpec, labels: Labels, status?: KubePod["status"]): PodShape {
  const { nodeAffinity, podAffinity, podAntiAffinity } = spec.affinity ?? {};
  const required = nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const preferred = nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution;
  const criticalPriority = own(CRITICAL_PRIORITIES, spec.priorityClassName ?? "");
  return present({
    requests: effectiveRequests(spec, status),
    tolerations: (spec.tolerations ?? []).map(({ key, operator, value, effect }) =>
      present({
        key: key || undefined,
        operator: operator || "Equal",
        value: value || undefined,
        effect: effect || undefined,
      }),
    ),
    nodeSelector: spec.nodeSelector && Object.keys(spec.nodeSelector).length > 0 ? spec.nodeSelector : undefined,
    // With no terms it matches no node, as one empty term does.
    nodeAffinity: required && (nonEmpty(required.nodeSelectorTerms) ?? [{}]).map(nodeTermOf),
    preferredNodeAffinity: nonEmpty(preferred)?.map(({ weight, preference }) => ({
      weight,
      term: nodeTermOf(preference ?? {}),
    })),
    podAffinity: podTermsOf(podAffinity, labels),
    podAntiAffinity: podTermsOf(podAntiAffinity, labels),
    spread: nonEmpty(spreadOf(spec, labels)),
    hostPorts: nonEmpty(hostPortsOf(spec)),
    claimsDevices: spec.resourceClaims?.length ? true : undefined,
    deviceClaims: deviceClaimsOf(spec),
    priority: spec.priority ?? criticalPriority ?? 0,
    critical: criticalPriority !== undefined,
    gracePeriodMs: gracePeriodMsOf(spec),
  });
}

/** The shape of the pods that a template will make, with the address that EKS's webhook adds to a Windows one. */
export function shapeOfTemplate(spec: KubePodSpec, labels: Labels): PodShape {
  const shape = shapeOf(spec, labels);
  if (spec.hostNetwork || !runsWindows(shape.nodeSelector ?? {})) return shape;
  return { ...shape, requests: { ...shape.requests, [PRIVATE_ADDRESS]: 1 } };
}
