import { Link } from "react-router";
import { workloadTitle, type WorkloadName } from "../../../schemas/workload-name.ts";
import { usePaths } from "../../address.ts";

/** For a page on which the namespace goes without saying. */
export function PodLink({ name }: { name: string }) {
  return (
    <Link to={usePaths().pod(name)} title={name}>
      {name.slice(name.indexOf("/") + 1)}
    </Link>
  );
}

export function WorkloadLink({ workload, children }: { workload: WorkloadName; children?: string }) {
  return (
    <Link to={usePaths().workload(workload)} title={workloadTitle(workload)}>
      {children ?? workload.name}
    </Link>
  );
}
