import type { Machine } from "../../../projections/machines.ts";
import { keyOf } from "../../../schemas/objects/common.ts";
import { isFinished } from "../../../schemas/objects/pod.ts";
import { sampleOf, type Hold } from "../../../schemas/reasons/holds.ts";
import type { View } from "../../core/view.ts";

/** Volumes that must detach first. Those of pods that stay on the node never will, and are not waited for. */
export function attachedVolumes({ state }: View, { node, pods }: Machine): Hold | undefined {
  const attachments = state.attachments.in(node?.name);
  if (attachments.length === 0) return undefined;
  const pinned = new Set(
    pods
      .filter((pod) => !isFinished(pod))
      .flatMap(({ namespace, volumeClaims = [] }) =>
        volumeClaims.map((name) => state.volumeClaims.get(keyOf({ namespace, name }))?.volumeName),
      ),
  );
  const awaited = attachments.flatMap(({ volumeName }) =>
    volumeName === undefined || pinned.has(volumeName) ? [] : [volumeName],
  );
  return awaited.length > 0 ? { kind: "VolumesAttached", volumes: sampleOf(awaited) } : undefined;
}
