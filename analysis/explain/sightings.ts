import type { Foldable } from "../../projections/fold.ts";
import { isFailing } from "../../schemas/repair.ts";
import { summarizeEvent } from "../summaries.ts";
import type { Topic } from "./explanation.ts";
import type { Trail } from "./trail.ts";

/** Whether a machine's Node or claim is gone with it. */
export const isEnd = ({ type, data }: Foldable): boolean =>
  type === "NodeRemoved" || (type === "ObjectRemoved" && data.kind === "NodeClaim");

export const firstSight = (node: string): string => `Node ${node} is first seen`;

/** Notes what an observation of a machine adds to its history. */
export function noteSighting(trail: Trail, record: Foldable): void {
  const { type, data } = record;
  const note = (topic: Topic, summary: string, matter?: string) => trail.note(record, topic, summary, matter);
  if (type === "NodeAdded") note("other", firstSight(data.name));
  if (type === "NodeChanged" && data.deletedAtMs !== undefined) note("deletion", "The Node is being deleted", "node");
  if (type === "NodeConditionChanged" && data.condition) {
    const { status, reason } = data.condition;
    const topic = isFailing(data.type, data.condition) ? "health" : "other";
    note(topic, `${data.type} is ${status}${reason ? ` (${reason})` : ""}`);
  }
  if (type === "QueueMessageReceived") {
    // The queue also tells of a termination that Kerf asked for.
    const isNews = data.cause && !trail.steps.some(({ topic }) => topic === "termination");
    note(isNews ? "interruption" : "routine", `The interruption queue brings: ${summarizeEvent(record)}`, "queue");
  }
  if (type === "InstanceStatusObserved") note("health", `EC2's status of ${summarizeEvent(record)}`);
  if (type === "NodeClaimObserved" && data.deletedAtMs === undefined)
    note("routine", `NodeClaim ${data.name} is first seen`, "claim");
  else if (type === "NodeClaimObserved") note("deletion", `NodeClaim ${data.name} is being deleted`, "claim");
  if (type === "InstanceObserved")
    note(
      data.state === "terminated" ? "termination" : "routine",
      `EC2 says that ${data.id} is ${data.state}`,
      "instance",
    );
  if (type === "InstanceNotFound") note("termination", `EC2 does not know ${data.id}`, "instance");
  if (isEnd(record)) {
    note("gone", `The ${type === "NodeRemoved" ? "Node" : "NodeClaim"} is gone`);
  }
}
