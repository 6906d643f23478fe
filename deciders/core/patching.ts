import { MINUTE } from "../../schemas/values/time.ts";
import type { View } from "./view.ts";

const FORBIDDEN_FOR_MS = 5 * MINUTE;

/** Whether the API server has lately said that Kerf lacks the right to patch pods. */
export function isPatchingForbidden({ state, reached }: View): boolean {
  const atMs = state.facts.podPatching?.forbiddenAtMs;
  return atMs !== undefined && !reached(atMs + FORBIDDEN_FOR_MS);
}

/** Whether Kerf may begin something that changes a pod's labels or annotations. */
export const mayPatchPods = (view: View): boolean =>
  view.state.facts.settings.patchPods === true && !isPatchingForbidden(view);
