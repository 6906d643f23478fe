import { explain } from "../analysis/explain/index.ts";
import { withMoment } from "../analysis/source.ts";
import { parseWhen } from "../analysis/time.ts";
import type { WorkloadAccount } from "../schemas/accounts.ts";
import { InputError } from "../schemas/errors.ts";
import type { ReaderOptions } from "./readers.ts";

export interface WorkloadOptions extends ReaderOptions {
  namespace?: string;
  /** As `--at` takes it. */
  at?: string;
}

/** The `workload` of `kerf explain NAME SOURCE -o json`, for a name such as `deployment/web`. */
export async function explainWorkload(
  name: string,
  source: string,
  { namespace, at, warn = (message) => process.emitWarning(message), ...options }: WorkloadOptions = {},
): Promise<WorkloadAccount> {
  const when = at === undefined ? undefined : parseWhen("at", at);
  const told = await withMoment([source], { ...options, warn, at: when }, (moment) =>
    explain(moment, name, { namespace }),
  );
  if (!told.workload) throw new InputError(`${name} is a ${told.kind}: name a workload, such as deployment/web`);
  return told.workload;
}
