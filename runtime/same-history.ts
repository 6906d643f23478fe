import { InputError } from "../schemas/errors.ts";
import type { Writer } from "../schemas/records.ts";

const WRITTEN_BY = { live: "a running controller", import: "kerf import", simulation: "a simulation" };

/** A log is one history of one cluster: nothing else may be appended to it. */
export function checkSameHistory(location: string, earlier: Writer | undefined, writer: Writer): void {
  if (!earlier) return;
  if (earlier.origin !== writer.origin) {
    throw new InputError(
      `The log at ${location} was written by ${WRITTEN_BY[earlier.origin]}, so ${WRITTEN_BY[writer.origin]} cannot add to it: use another --log`,
    );
  }
  if (earlier.clusterUid !== writer.clusterUid) {
    throw new InputError(
      `The log at ${location} is of another cluster of this name (its kube-system has another UID): use another --log`,
    );
  }
}
