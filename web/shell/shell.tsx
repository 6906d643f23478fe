import { Unplug } from "lucide-react";
import { useEffect, useRef } from "react";
import { Outlet, ScrollRestoration, useLocation, useMatch } from "react-router";
import { useClusterId } from "../address.ts";
import { useClusterStatus, useSession } from "../api/queries.ts";
import { useFollowedStatus } from "../api/stream.ts";
import { Problem } from "../components/problem.tsx";
import { describeFailure, Loaded, Notice } from "../components/states.tsx";
import { stamp } from "../format.ts";
import { SignIn } from "./access.tsx";
import { SkipLink } from "./skip.tsx";
import { ClusterTimeBar, FleetTimeBar } from "./time-bar.tsx";
import { Tabs, TopBar } from "./top-bar.tsx";

function Connection() {
  const { data, error, dataUpdatedAt } = useFollowedStatus();
  if (!error || !data) return null;
  const { title, text } = describeFailure(error);
  return (
    <Notice tone="bad" icon={Unplug} title={`${title}.`}>
      {text} What you see is from {stamp(dataUpdatedAt).slice(11)} UTC.
    </Notice>
  );
}

function ClusterProblems() {
  return useClusterStatus()?.problems.map(({ kind, message }) => (
    <Problem key={message} kind={kind} message={message} />
  ));
}

export function Shell() {
  const session = useSession();
  const cluster = useClusterId();
  const { pathname } = useLocation();
  const main = useRef<HTMLElement>(null);
  const lastPath = useRef(pathname);
  // A link that was followed is gone, so the keyboard starts again at the new view.
  useEffect(() => {
    if (lastPath.current !== pathname && document.activeElement === document.body)
      main.current?.focus({ preventScroll: true });
    lastPath.current = pathname;
  }, [pathname]);
  const isOverview = useMatch("/clusters/:cluster") !== null;
  const canRead = session.data?.canRead;
  return (
    <>
      <header className="chrome">
        <SkipLink to="content">Skip to the content</SkipLink>
        <TopBar>{canRead && <Tabs />}</TopBar>
        {canRead && (cluster ? <ClusterTimeBar key={cluster} /> : <FleetTimeBar />)}
      </header>
      <main id="content" ref={main} tabIndex={-1} className="stack">
        {!canRead && <title>Kerf</title>}
        <Loaded query={session} what="the dashboard">
          {({ canRead }) =>
            canRead ? (
              <>
                {isOverview && <SkipLink to="blockers">Skip to the blockers</SkipLink>}
                <Connection />
                <ClusterProblems />
                <Outlet key={pathname} />
              </>
            ) : (
              <SignIn />
            )
          }
        </Loaded>
      </main>
      <ScrollRestoration />
    </>
  );
}
