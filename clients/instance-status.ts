import type { InstanceStatus } from "../schemas/interruption.ts";

/** EC2's status checks and scheduled events. Calls fail with a `CallError`. */
export interface InstanceStatusClient {
  /** The running instances of the whole account and region that have something amiss. */
  troubled(): Promise<InstanceStatus[]>;
}
