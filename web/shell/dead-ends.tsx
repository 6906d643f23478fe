import { CircleAlert, Signpost } from "lucide-react";
import { Link, useRouteError } from "react-router";
import { Placeholder } from "../components/states.tsx";

export function NoSuchPage() {
  const actions = (
    <Link className="button" to="/">
      Go to the fleet
    </Link>
  );
  return (
    <>
      <title>No such page · Kerf</title>
      <Placeholder icon={Signpost} title="There is no such page" actions={actions}>
        The link may have been cut short when it was pasted.
      </Placeholder>
    </>
  );
}

export function Crashed() {
  const error = useRouteError();
  const actions = (
    <button className="button" onClick={() => location.reload()}>
      Reload
    </button>
  );
  return (
    <Placeholder tone="bad" icon={CircleAlert} title="This view could not be drawn" actions={actions}>
      If the server has been upgraded, reloading mends that. Otherwise report this address and{" "}
      <code>{String(error)}</code>.
    </Placeholder>
  );
}
