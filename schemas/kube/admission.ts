/** The classes from which the API server fills in a new pod. Only dumps are read for them. */
import { z } from "zod";
import { labels, listOf, resources } from "./fields.ts";
import { KubeToleration } from "./pod.ts";

export const KubeRuntimeClass = z.object({
  overhead: z.object({ podFixed: resources.nullish() }).nullish(),
  scheduling: z.object({ nodeSelector: labels.nullish(), tolerations: listOf(KubeToleration) }).nullish(),
});
export type KubeRuntimeClass = z.infer<typeof KubeRuntimeClass>;

export const KubePriorityClass = z.object({ value: z.int32() });
