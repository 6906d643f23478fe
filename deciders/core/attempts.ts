import { actionKey, type Action } from "../../schemas/commands/index.ts";
import type { Hold } from "../../schemas/reasons/holds.ts";
import type { View } from "./view.ts";

/** Why the last try at this action did not succeed, if it did not. */
export function failureOf({ state }: View, action: Action): Hold | undefined {
  const failure = state.attempts.get(actionKey(action))?.lastFailure;
  return (
    failure && { kind: "CallFailed", action: action.type, code: failure.code ?? "", message: failure.message ?? "" }
  );
}
