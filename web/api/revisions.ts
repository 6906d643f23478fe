import type { Query } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import type { ClusterStatus } from "../../schemas/fleet/status.ts";
import { queryClient } from "./queries.ts";

async function askAgainAbout({ id, name }: ClusterStatus): Promise<void> {
  const predicate = ({ queryKey }: Query) => queryKey.flat().some((part) => part === id || part === name);
  queryClient.removeQueries({ predicate, type: "inactive" });
  // An answer that is on its way may be of the old files too.
  await queryClient.cancelQueries({ predicate });
  await queryClient.invalidateQueries({ predicate });
}

/** The pages of a dump or an export do not refresh by themselves, so they are told when its files change or go. */
export function useRevisions(clusters: readonly ClusterStatus[] | undefined): void {
  const before = useRef(clusters);
  useEffect(() => {
    if (!clusters) return;
    const revisions = new Map(clusters.map(({ id, revision }) => [id, revision]));
    for (const cluster of before.current ?? [])
      if (cluster.revision !== revisions.get(cluster.id)) void askAgainAbout(cluster);
    before.current = clusters;
  }, [clusters]);
}
