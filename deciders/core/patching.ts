import type { View } from "./view.ts";

/** Whether Kerf may begin something that changes a pod's labels or annotations. */
export const mayPatchPods = ({ state }: View): boolean => state.facts.settings.patchPods === true;
