/**
 * - `refused`: the server answered no, and nothing changed.
 * - `throttled`: nothing changed, and the same call may pass later.
 * - `unknown`: no answer, or a server error. A write may have landed, or may yet.
 */
export type Failure = "refused" | "throttled" | "unknown";

/** How every client call fails. `code` is a Kubernetes reason such as `NotFound`, or an AWS error code. */
export class CallError extends Error {
  override name = "CallError";

  constructor(
    readonly failure: Failure,
    readonly code: string,
    message: string,
    readonly requestId?: string,
  ) {
    super(message);
  }
}

export function hasCode(error: unknown, ...codes: string[]): error is CallError {
  return error instanceof CallError && codes.includes(error.code);
}
