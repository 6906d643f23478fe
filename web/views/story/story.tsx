import { Ghost, ScrollText, SlidersHorizontal } from "lucide-react";
import { Link, useParams } from "react-router";
import type { Story } from "../../../schemas/api/explanations.ts";
import { usePaths } from "../../address.ts";
import { useStory } from "../../api/queries.ts";
import { Badge } from "../../components/badge.tsx";
import { PageHead } from "../../components/card.tsx";
import { Loaded } from "../../components/states.tsx";
import { Influences } from "./influences.tsx";
import { Life } from "./life.tsx";
import { Machine, Pods } from "./machine.tsx";
import { Nodes } from "./nodes.tsx";
import { PodFacts } from "./pod.tsx";
import { Launches, PoolStats, PoolYaml } from "./pool.tsx";
import { VerdictCard } from "./verdict.tsx";
import { Workload } from "./workload.tsx";

/** What stands beside the verdict and the life. */
function asideOf({ name, at, gone, machine, pods, pod, pool }: Story) {
  if (pod) return <PodFacts pod={pod} gone={gone} />;
  if (pool) return !gone && <PoolYaml name={name} />;
  return (
    machine && (
      <>
        <Machine machine={machine} at={at} />
        {!gone && <Pods pods={pods} />}
      </>
    )
  );
}

function Judged({ story, loadedAtMs }: { story: Story; loadedAtMs: number }) {
  const { pool, influences, at } = story;
  const aside = asideOf(story);
  return (
    <>
      {pool && <PoolStats pool={pool} />}
      <div className={aside ? "with-aside" : undefined}>
        <div className="stack">
          <VerdictCard story={story} loadedAtMs={loadedAtMs} />
          <Influences influences={influences} />
          {pool && <Nodes nodes={pool.nodes} cost="An hour" />}
          {pool && <Launches pool={pool} at={at} />}
          <Life story={story} />
        </div>
        {aside && <div className="stack">{aside}</div>}
      </div>
    </>
  );
}

function Told({ story, loadedAtMs }: { story: Story; loadedAtMs: number }) {
  const paths = usePaths();
  const { kind, name, machine, gone, workload } = story;
  const pool = kind === "NodePool" ? name : machine?.nodePool;
  const badges = (
    <>
      <Badge label={kind} />
      {gone && <Badge icon={Ghost} label="Gone" />}
    </>
  );
  return (
    <>
      <PageHead title={name} badges={badges}>
        {pool && (
          <Link className="button" to={paths.whatIf({ pool })}>
            <SlidersHorizontal aria-hidden /> Try other settings
          </Link>
        )}
        <Link className="button" to={paths.audit(machine ? { node: name } : { q: name })}>
          <ScrollText aria-hidden /> Its records
        </Link>
      </PageHead>
      {workload ? <Workload story={story} workload={workload} /> : <Judged story={story} loadedAtMs={loadedAtMs} />}
    </>
  );
}

/** A node, a pod, a pool or a workload. */
export function StoryPage() {
  const { kind, namespace, name = "" } = useParams();
  const query = useStory([kind, namespace, name].filter(Boolean).join("/"));
  return (
    <Loaded query={query} what={name}>
      {(story) => <Told story={story} loadedAtMs={query.dataUpdatedAt} />}
    </Loaded>
  );
}
