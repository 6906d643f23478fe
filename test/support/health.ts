/** Ways to make a story's nodes fall ill. */
import { normalizeQueueMessage } from "../../producers/normalize/queue-message.ts";
import { event, iso } from "./story.ts";

/** Sets one condition of a Node, as its kubelet or agent would just now. */
export function report(story, name, type, status, patch = {}) {
  const others = story.kube.find("Node", name).status.conditions.filter((held) => held.type !== type);
  const conditions = [...others, { type, status, lastTransitionTime: iso(story.nowMs), ...patch }];
  return story.patch("Node", name, { status: { conditions } });
}

export const silence = (story, ...names) => names.reduce((_, name) => report(story, name, "Ready", "Unknown"), story);

export const bridgeEvent = (detailType, detail, more = {}) =>
  JSON.stringify({ version: "0", source: "aws.ec2", "detail-type": detailType, detail, ...more });

export const SPOT = "EC2 Spot Instance Interruption Warning";
export const REBALANCE = "EC2 Instance Rebalance Recommendation";

export const received = (body) => event("QueueMessageReceived", normalizeQueueMessage({ id: "m", body }));
export const notice = (detailType, name, more = {}) =>
  received(bridgeEvent(detailType, { "instance-id": `i-${name}` }, more));

/** The nodes that removals were opened for, each with its reason. */
export const disrupted = (story) =>
  story.issued("Disrupt").flatMap(({ remove }) => remove.map(({ node, reason }) => `${node} ${reason.kind}`));

export const timesOf = (story, ...types) => story.issued(...types).map(({ atMs }) => atMs);
