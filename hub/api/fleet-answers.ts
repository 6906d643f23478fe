import type { FleetRouteName, RequestOf, ResponseOf } from "../../schemas/api/routes.ts";
import type { Hub } from "../hub.ts";
import { Refusal } from "./refusal.ts";

/** All that a controller has of a hub. */
export type FleetView = Pick<Hub, "status" | "subscribe" | "logOf">;

export type FleetAnswers = {
  [Name in FleetRouteName]: (request: RequestOf<Name>, by: string) => ResponseOf<Name> | Promise<ResponseOf<Name>>;
};

export const READ_ONLY = "This is one cluster's controller, whose API only reads. Changes go to the hub, kerf serve.";

const done = () => ({ done: true }) as const;

export function fleetAnswers(fleet: FleetView, hub: Hub | undefined): FleetAnswers {
  const writer = (): Hub => {
    if (hub) return hub;
    throw new Refusal("Forbidden", READ_ONLY);
  };
  return {
    status: ({ query }) => fleet.status(query.selector),
    changes: async ({ query: { before, limit, permits } }) => ({
      changes: (await hub?.audit({ beforeSeq: before, limit, permits: permits === "true" })) ?? [],
    }),
    policy: () => ({ policy: fleet.status().policy }),
    applyPolicy: ({ body }, by) => writer().apply(body, by),
    freezes: () => ({ freezes: fleet.status().freezes }),
    freeze: ({ query, body }, by) => writer()[query.dryRun === "true" ? "previewFreeze" : "freeze"](body, by),
    thawAll: async (_, by) => ({ freezes: await writer().thaw(undefined, by) }),
    thaw: async ({ params }, by) => ({ freezes: await writer().thaw(params.id, by) }),
    rollouts: () => ({ rollouts: fleet.status().rollouts }),
    startRollout: ({ query, body }, by) =>
      writer()[query.dryRun === "true" ? "previewRollout" : "startRollout"](body, by),
    haltRollout: ({ params, body }, by) => writer().haltRollout(params.name, by, body?.reason),
    resumeRollout: ({ params }, by) => writer().resumeRollout(params.name, by),
    rollBackRollout: ({ params, body }, by) => writer().rollBackRollout(params.name, by, body?.reason),
    unpinRollout: ({ params }, by) => writer().unpinRollout(params.name, by).then(done),
    releasePermit: ({ params }, by) => writer().releasePermit(params.id, by).then(done),
    forgetCluster: ({ params }, by) => writer().forgetCluster(params.cluster, by).then(done),
  };
}
