import { onTestFinished } from "vitest";
import { Controller } from "../../runtime/controller.ts";
import { DEFAULT_SETTINGS } from "../../schemas/settings.ts";
import { MemoryKube } from "../support/clients.ts";
import { CLUSTER, manifest } from "../support/manifests.ts";

export const silent = { debug() {}, info() {}, warn() {}, error() {} };

/** An API server with only `kube-system`, whose watches stay open and say nothing. */
export function quietKube(clock) {
  const kube = new MemoryKube(clock);
  kube.store(manifest("v1", "Namespace", "kube-system"));
  kube.watch = (_kind, _version, _onEvent, signal) => clock.sleep(Infinity, signal);
  return kube;
}

/** An observer without AWS, which runs until the test ends. */
export function startObserver(environment) {
  const controller = new Controller({
    cluster: { name: CLUSTER },
    logger: silent,
    mode: "observe",
    origin: "live",
    settings: DEFAULT_SETTINGS,
    leaseNamespace: "kube-system",
    processId: "observer",
    ...environment,
  });
  const stop = new AbortController();
  const ended = controller.run(stop.signal);
  onTestFinished(() => {
    stop.abort();
    return ended;
  });
  return controller;
}
