import { CallError, hasCode } from "../clients/call-error.ts";
import type { KubeClient, Ref } from "../clients/kube.ts";
import type { ObjectRef } from "../schemas/commands/common.ts";
import type { CommandOf } from "../schemas/commands/index.ts";
import type { Result } from "../schemas/decisions.ts";
import { LiveObject } from "../schemas/kube-live.ts";
import { CLASS_FINALIZER } from "../schemas/objects/node-class.ts";
import { TERMINATION_FINALIZER } from "../schemas/well-known.ts";
import { DONE, type ActuatorClients } from "./clients.ts";

const CONFLICT_TRIES = 4;

export const GONE: Result = { result: "done", code: "Gone" };

/** Undefined if the object is gone, or another has taken its name. */
export async function readLive(kube: KubeClient, ref: Ref & ObjectRef): Promise<LiveObject | undefined> {
  const raw = await kube.get(ref);
  const live = raw === undefined ? undefined : LiveObject.parse(raw);
  return live?.metadata.uid === ref.uid ? live : undefined;
}

/**
 * Reads an object and patches it as of that version, so that no other writer's change to a list is lost and a patch
 * that arrives late is refused.
 */
export async function modify(
  kube: KubeClient,
  ref: Ref & ObjectRef,
  patchOf: (live: LiveObject) => { metadata?: object; spec?: object; status?: object } | undefined,
): Promise<Result> {
  for (let tries = 1; ; tries++) {
    const live = await readLive(kube, ref);
    if (!live) return GONE;
    const patch = patchOf(live);
    if (!patch) return DONE;
    const metadata = { ...patch.metadata, resourceVersion: live.metadata.resourceVersion };
    try {
      await kube.patch(ref, { ...patch, metadata }, patch.status && "status");
      return DONE;
    } catch (error) {
      if (hasCode(error, "NotFound")) return GONE;
      if (!hasCode(error, "Conflict") || tries === CONFLICT_TRIES) throw error;
    }
  }
}

/** Runs a call that has a UID precondition. Its object being gone already is all that it wanted. */
export async function unlessGone(kube: KubeClient, ref: Ref & ObjectRef, call: () => Promise<void>): Promise<Result> {
  try {
    await call();
    return DONE;
  } catch (error) {
    if (!(error instanceof CallError)) throw error;
    if (error.code === "NotFound" || (error.code === "Conflict" && !(await readLive(kube, ref)))) return GONE;
    throw error;
  }
}

export function deleteObject({ kind, object }: CommandOf<"DeleteObject">, { kube }: ActuatorClients): Promise<Result> {
  const ref = { kind, ...object };
  return unlessGone(kube, ref, () => kube.delete(ref, { uid: object.uid }));
}

export function setFinalizer(
  { kind, object, present }: CommandOf<"SetFinalizer">,
  { kube }: ActuatorClients,
): Promise<Result> {
  const finalizer = kind === "EC2NodeClass" ? CLASS_FINALIZER : TERMINATION_FINALIZER;
  return modify(kube, { kind, ...object }, ({ metadata: { finalizers } }) => {
    if (finalizers.includes(finalizer) === present) return undefined;
    return {
      metadata: { finalizers: present ? [...finalizers, finalizer] : finalizers.filter((held) => held !== finalizer) },
    };
  });
}
