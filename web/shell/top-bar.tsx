import { ChevronRight, FlaskConical, Keyboard, Moon, Sun } from "lucide-react";
import { useRef, type ReactNode } from "react";
import { Link, NavLink, useMatch, useNavigate } from "react-router";
import { useAt, useClusterId, usePaths } from "../address.ts";
import { useClusterStatus, useLiveStatus, useSession } from "../api/queries.ts";
import { Badge } from "../components/badge.tsx";
import { DialogButton } from "../components/controls.tsx";
import { Facts } from "../components/figures.tsx";
import { shortcutsOn, switchShortcuts, useKey } from "../components/keys.ts";
import { pathsOf, queryOf } from "../paths.ts";
import { chooseTheme, useTheme } from "../theme.ts";
import { Access } from "./access.tsx";

function ClusterTabs() {
  const [cluster, at, paths, navigate] = [useClusterId(), useAt(), usePaths(), useNavigate()];
  const clusters = useLiveStatus().data?.clusters ?? [];
  const known = useClusterStatus();
  const view = useMatch("/clusters/:cluster/:view/*")?.params.view;
  function switchTo(id: string) {
    const { overview, workloads, whatIf, audit } = pathsOf(id, at);
    void navigate(
      (view === "audit" ? audit : view === "what-if" ? whatIf : view === "workloads" ? workloads : overview)(),
    );
  }
  return (
    <>
      <ChevronRight aria-hidden />
      <select aria-label="Cluster" value={known?.id ?? cluster} onChange={({ target }) => switchTo(target.value)}>
        {!known && <option>{cluster}</option>}
        {clusters.map(({ id, name, problems }) => (
          <option key={id} value={id}>
            {problems.some(({ kind }) => kind === "DuplicateName") ? `${name} (${id})` : name}
          </option>
        ))}
      </select>
      <NavLink to={paths.overview()} end>
        Overview
      </NavLink>
      <NavLink to={paths.workloads()}>Workloads</NavLink>
      <NavLink to={paths.whatIf()}>What-if</NavLink>
      <NavLink to={paths.audit()}>Audit</NavLink>
    </>
  );
}

export function Tabs() {
  const [cluster, at] = [useClusterId(), useAt()];
  return (
    <>
      <NavLink to={`/${queryOf({ at })}`} end>
        Fleet
      </NavLink>
      {cluster && <ClusterTabs />}
    </>
  );
}

function Shortcuts() {
  const button = useRef<HTMLButtonElement>(null);
  const isOn = shortcutsOn.useValue();
  useKey("?", () => button.current?.click());
  return (
    <DialogButton
      ref={button}
      className="button quiet"
      heading="Keyboard"
      aria-label="Keyboard"
      title="Keyboard"
      face={<Keyboard aria-hidden />}
    >
      {() => (
        <>
          <Facts
            facts={[
              ["Step back in time", <kbd>[</kbd>],
              ["Step forward", <kbd>]</kbd>],
              ["Back to live", <kbd>l</kbd>],
              ["Filter or search", <kbd>/</kbd>],
              ["Show this list", <kbd>?</kbd>],
              ["In the map or on the slider", "Arrow keys, Home and End"],
            ]}
          />
          <label className="row">
            <input type="checkbox" checked={isOn} onChange={({ target }) => switchShortcuts(target.checked)} />
            Use single-key shortcuts
          </label>
        </>
      )}
    </DialogButton>
  );
}

export function TopBar({ children }: { children: ReactNode }) {
  const other = useTheme() === "dark" ? "light" : "dark";
  const isDemo = useSession().data?.server === "demo";
  return (
    <div className="top-bar">
      <Link className="brand" to="/">
        <img src="/favicon.svg" alt="" width={22} height={22} />
        Kerf
      </Link>
      <nav className="tabs" aria-label="Views">
        {children}
      </nav>
      <div className="tools">
        {isDemo && <Badge icon={FlaskConical} label="Simulated fleet" />}
        <Access />
        <Shortcuts />
        <button
          className="button quiet"
          aria-label={`Use the ${other} theme`}
          title={`Use the ${other} theme`}
          onClick={() => chooseTheme(other)}
        >
          {other === "dark" ? <Moon aria-hidden /> : <Sun aria-hidden />}
        </button>
      </div>
    </div>
  );
}
