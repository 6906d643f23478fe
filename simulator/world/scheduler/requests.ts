import { parseQuantity } from "../../../schemas/values/resources.ts";
import type { Quantities } from "../api/fields.ts";
import type { Container, PodSpec } from "../api/pod-spec.ts";

export type Amounts = Map<string, number>;

/** What scoring assumes of a container that asks for nothing. */
const ASSUMED = { cpu: "100m", memory: "200Mi" };

export interface Demand {
  /** With one of `pods`. */
  requests: Amounts;
  assumed: Amounts;
  hostPorts: { port: string; address: string }[];
}

export const amountsOf = (quantities: Quantities = {}): Amounts =>
  new Map(Object.entries(quantities).map(([name, text]) => [name, parseQuantity(name, text) ?? 0]));

export function addTo(total: Amounts, amounts: Amounts, sign = 1): Amounts {
  for (const [name, amount] of amounts) total.set(name, (total.get(name) ?? 0) + sign * amount);
  return total;
}

function raiseTo(total: Amounts, amounts: Amounts): Amounts {
  for (const [name, amount] of amounts) total.set(name, Math.max(total.get(name) ?? 0, amount));
  return total;
}

const isSidecar = (container: Container): boolean => container.restartPolicy === "Always";

/** The most that the pod needs at any stage: each init container runs beside the sidecars that came before it. */
function effective(spec: PodSpec, defaults: Quantities): Amounts {
  const requestsOf = ({ resources }: Container) => amountsOf({ ...defaults, ...resources?.requests });
  const running: Amounts = new Map();
  const peak: Amounts = new Map();
  for (const container of spec.initContainers ?? []) {
    if (isSidecar(container)) addTo(running, requestsOf(container));
    else raiseTo(peak, addTo(requestsOf(container), running));
  }
  for (const container of spec.containers) addTo(running, requestsOf(container));
  const wholePod = amountsOf(spec.resources?.requests);
  return addTo(new Map([...raiseTo(peak, running), ...wholePod]), amountsOf(spec.overhead));
}

/** The pods of one template share their containers, and so this. */
const demands = new WeakMap<Container[], Demand>();

export function demandOf(spec: PodSpec): Demand {
  let demand = demands.get(spec.containers);
  if (!demand) {
    const hostPorts = [...(spec.initContainers ?? []).filter(isSidecar), ...spec.containers]
      .flatMap(({ ports = [] }) => ports)
      .flatMap(({ hostPort, containerPort, protocol = "TCP", hostIP }) => {
        const number = hostPort || (spec.hostNetwork && containerPort);
        return number ? [{ port: `${number}/${protocol}`, address: hostIP || "0.0.0.0" }] : [];
      });
    demand = { requests: effective(spec, {}).set("pods", 1), assumed: effective(spec, ASSUMED), hostPorts };
    demands.set(spec.containers, demand);
  }
  return demand;
}
