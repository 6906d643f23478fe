import type { HostPort, Pod, PodShape } from "../../../schemas/objects/pod.ts";
import type { Rejection } from "../../../schemas/reasons/rejections.ts";
import type { HostConstraint } from "./constraint.ts";

const clash = (a: HostPort, b: HostPort): boolean =>
  a.port === b.port && a.protocol === b.protocol && (a.ip === undefined || b.ip === undefined || a.ip === b.ip);

export function hostPortRejection({ hostPorts }: PodShape, neighbours: readonly Pod[]): Rejection | undefined {
  const taken = hostPorts?.find((wanted) =>
    neighbours.some(({ shape }) => shape.hostPorts?.some((held) => clash(wanted, held))),
  );
  return taken && { kind: "HostPortTaken", port: taken.port, protocol: taken.protocol };
}

export const hostPortsFree: HostConstraint = ({ shape }, host, { census }) =>
  shape.hostPorts && hostPortRejection(shape, census.podsOn(host));
