import type { FleetProblem } from "../../schemas/fleet/status.ts";
import { asSentence } from "../format.ts";
import { Notice } from "./states.tsx";

export const PROBLEM_TITLES: Record<FleetProblem["kind"], string> = {
  Silent: "Stale",
  DuplicateName: "Name used twice",
  Unreadable: "Unreadable log",
  NewerFormat: "Newer format",
  ClockSkew: "Clock skew",
  Cluster: "Needs attention",
  PermitStuck: "Permit stuck",
  ShareStuck: "Share stuck",
  Commitment: "Commitment idle",
  TakesNoOrders: "Takes no orders",
  OtherFleet: "In another fleet",
  Source: "Source failed",
  Starting: "Still reading",
  FleetLog: "Fleet log failed",
};

const ADVICE: Partial<Record<FleetProblem["kind"], string>> = {
  Silent: "Check that Kerf runs in that cluster, and can reach its log.",
  PermitStuck: "If it is gone for good, run kerf fleet forget. For one permit, run kerf fleet release.",
  ShareStuck: "If it is gone for good, run kerf fleet forget.",
};

export function Problem({ kind, message }: FleetProblem) {
  return (
    <Notice title={`${PROBLEM_TITLES[kind]}.`}>
      {asSentence(message)} {ADVICE[kind]}
    </Notice>
  );
}
