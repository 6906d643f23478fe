/** The EventBridge events that reach the interruption queue. */
import { z } from "zod";
import type { InterruptionCause } from "./interruption.ts";

const MOST_INSTANCES = 1000;
const INSTANCE_ID = /^i-[\w-]{1,62}$/;

export const BridgeEvent = z.object({ source: z.string(), "detail-type": z.string(), time: z.unknown().optional() });

type Notice = z.ZodType<{ detail: { instanceIds: string[]; cause?: InterruptionCause } }>;

const ofInstance = z.object({ "instance-id": z.string().regex(INSTANCE_ID, "must be an instance ID") });

const warning = (cause: InterruptionCause): Notice =>
  z.object({ detail: ofInstance.transform((detail) => ({ instanceIds: [detail["instance-id"]], cause })) });

const ENDING_STATES = ["stopping", "stopped", "shutting-down", "terminated"];

const stateChange: Notice = z.object({
  detail: ofInstance.extend({ state: z.string() }).transform((detail) => ({
    instanceIds: [detail["instance-id"]],
    cause: ENDING_STATES.includes(detail.state.toLowerCase()) ? ("StateChange" as const) : undefined,
  })),
});

const healthEvent: Notice = z.object({
  detail: z
    .object({
      service: z.string(),
      eventTypeCategory: z.string(),
      affectedEntities: z
        .array(z.object({ entityValue: z.string() }))
        .max(MOST_INSTANCES)
        .optional(),
    })
    .transform(({ service, eventTypeCategory, affectedEntities = [] }) => ({
      instanceIds: affectedEntities.map(({ entityValue }) => entityValue).filter((id) => INSTANCE_ID.test(id)),
      cause: service === "EC2" && eventTypeCategory === "scheduledChange" ? ("ScheduledChange" as const) : undefined,
    })),
});

/** By `source` and `detail-type`. */
export const NOTICES: ReadonlyMap<string, Notice> = new Map([
  ["aws.ec2 EC2 Spot Instance Interruption Warning", warning("SpotWarning")],
  ["aws.ec2 EC2 Instance Rebalance Recommendation", warning("Rebalance")],
  ["aws.ec2 EC2 Capacity Reservation Instance Interruption Warning", warning("ReservationEnding")],
  ["aws.ec2 EC2 Instance State-change Notification", stateChange],
  ["aws.health AWS Health Event", healthEvent],
]);
