import { z } from "zod";
import { FreezeRequest } from "../fleet/freeze.ts";
import { FleetStatus, FreezeStatus, PolicyStatus, RolloutStatus, ShownChange } from "../fleet/status.ts";
import { ClusterParameters, LIMITS, Name } from "./common.ts";
import type { Route } from "./route.ts";

export const StatusQuery = z.object({
  selector: z.string().max(1000).optional().describe("Of clusters' labels, as kubectl takes one: env=prod,tier!=batch"),
});

const Document = z
  .union([z.string(), z.record(z.string(), z.unknown())], { error: "must be a document, as JSON or YAML" })
  .describe("As JSON, or with the type application/yaml as YAML. docs/how-to/fleet.md has its fields");
const Because = z.strictObject({ reason: z.string().max(500).optional() }).optional();
const DryRun = z.object({
  dryRun: z.enum(["true", "false"]).optional().describe("Gives what it would cover, and changes nothing"),
});
const Freezes = z.object({ freezes: z.array(FreezeStatus) });
const Done = z.object({ done: z.literal(true) });
const ById = z.object({ id: Name });

const read = { method: "GET", access: "read" } as const;
const write = { method: "POST", access: "write" } as const;
const remove = { method: "DELETE", access: "write" } as const;
const ofRollout = { ...write, params: z.object({ name: Name }), response: RolloutStatus } as const;

/** Those that the hub answers from what it holds. */
export const FLEET_ROUTES = {
  status: {
    ...read,
    path: "/api/status",
    summary: "Every cluster's cost and trouble, and the fleet's policy, freezes and rollouts",
    query: StatusQuery,
    response: FleetStatus,
  },
  changes: {
    ...read,
    path: "/api/changes",
    summary: "The fleet log: who changed what, newest first",
    query: z.object({
      before: z.coerce.number().int().positive().optional().describe("Only entries before this sequence number"),
      limit: z.coerce.number().int().min(1).max(LIMITS.records).optional().describe("By default 100"),
      permits: z.enum(["true", "false"]).optional().describe("Also each permit's grant and end"),
    }),
    response: z.object({ changes: z.array(ShownChange) }),
  },
  policy: {
    ...read,
    path: "/api/policy",
    summary: "The fleet policy, if there is one, and how much of each limit and commitment is in use",
    response: z.object({ policy: PolicyStatus.optional() }),
  },
  applyPolicy: {
    ...write,
    method: "PUT",
    path: "/api/policy",
    summary: "Replaces the policy with a FleetPolicy. An invalid one is refused whole",
    body: Document,
    response: PolicyStatus,
  },
  freezes: { ...read, path: "/api/freezes", summary: "The freezes in force and to come", response: Freezes },
  freeze: {
    ...write,
    path: "/api/freezes",
    summary: "Stops voluntary disruption, now or for a dated window",
    query: DryRun,
    body: FreezeRequest,
    response: FreezeStatus,
  },
  thawAll: {
    ...remove,
    path: "/api/freezes",
    summary: "Ends every freeze in force, and gives those. Any that are yet to begin stay",
    response: Freezes,
  },
  thaw: { ...remove, path: "/api/freezes/:id", summary: "Ends or cancels one freeze", params: ById, response: Freezes },
  rollouts: {
    ...read,
    path: "/api/rollouts",
    summary: "The image rollouts, newest first",
    response: z.object({ rollouts: z.array(RolloutStatus) }),
  },
  startRollout: {
    ...write,
    path: "/api/rollouts",
    summary: "Starts an ImageRollout",
    query: DryRun,
    body: Document,
    response: RolloutStatus,
  },
  haltRollout: { ...ofRollout, path: "/api/rollouts/:name/halt", summary: "Halts a rollout", body: Because },
  resumeRollout: { ...ofRollout, path: "/api/rollouts/:name/resume", summary: "Resumes a halted rollout" },
  rollBackRollout: {
    ...ofRollout,
    path: "/api/rollouts/:name/rollback",
    summary: "Pins the clusters that a rollout has reached to their former images",
    body: Because,
  },
  unpinRollout: {
    ...ofRollout,
    ...remove,
    path: "/api/rollouts/:name",
    summary: "Drops a rollout that is over, so that classes go by their own selectors again",
    response: Done,
  },
  releasePermit: {
    ...remove,
    path: "/api/permits/:id",
    summary: "Stops counting a permit whose cluster will never report its end",
    params: ById,
    response: Done,
  },
  forgetCluster: {
    ...remove,
    path: "/api/clusters/:cluster",
    summary: "Drops a silent cluster and its permits, but not its log. It comes back if it is heard again",
    params: ClusterParameters,
    response: Done,
  },
} as const satisfies Record<string, Route>;

export const STREAM_ROUTE = {
  ...read,
  path: "/api/stream",
  summary: "Server-sent events named `status`, each the whole of /api/status: one at once, then one for each change",
  query: StatusQuery,
  response: FleetStatus,
} as const satisfies Route;
