import { Ghost, ScrollText, SlidersHorizontal } from "lucide-react";
import { Link, useParams } from "react-router";
import type { Story } from "../../../schemas/api/explanations.ts";
import { usePaths } from "../../address.ts";
import { useStory } from "../../api/queries.ts";
import { Badge } from "../../components/badge.tsx";
import { PageHead } from "../../components/card.tsx";
import { Loaded } from "../../components/states.tsx";
import { Life } from "./life.tsx";
import { Machine, Pods } from "./machine.tsx";
import { VerdictCard } from "./verdict.tsx";

function Told({ story, loadedAtMs }: { story: Story; loadedAtMs: number }) {
  const paths = usePaths();
  const { kind, name, machine, gone } = story;
  const pool = kind === "NodePool" ? name : machine?.nodePool;
  const badges = (
    <>
      <Badge label={kind} />
      {gone && <Badge icon={Ghost} label="Gone" />}
    </>
  );
  const main = (
    <div className="stack">
      <VerdictCard story={story} loadedAtMs={loadedAtMs} />
      <Life story={story} />
    </div>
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
      {machine ? (
        <div className="with-aside">
          {main}
          <div className="stack">
            <Machine machine={machine} at={story.at} />
            {!gone && <Pods pods={story.pods} />}
          </div>
        </div>
      ) : (
        main
      )}
    </>
  );
}

/** A node, a pod or a pool: each has a verdict and a life. */
export function StoryPage() {
  const { namespace, name = "" } = useParams();
  const query = useStory(namespace === undefined ? name : `${namespace}/${name}`);
  return (
    <Loaded query={query} what={name}>
      {(story) => <Told story={story} loadedAtMs={query.dataUpdatedAt} />}
    </Loaded>
  );
}
