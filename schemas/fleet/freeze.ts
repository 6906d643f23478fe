import { z } from "zod";
import { Selector } from "../values/requirements.ts";
import { TimeMs } from "../values/scalars.ts";

export const Freeze = z.object({
  id: z.string(),
  reason: z.string(),
  selector: Selector,
  /** Absent for one that holds at once. */
  fromMs: TimeMs.optional(),
  /** Absent for one that holds until it is thawed. */
  untilMs: TimeMs.optional(),
  timezone: z.string(),
});
export type Freeze = z.infer<typeof Freeze>;

const moment = z.string().max(64).optional();

/** What an operator asks for. */
export const FreezeRequest = z.strictObject({
  reason: z.string().trim().min(1).max(500),
  selector: z.string().optional().describe("Such as env=prod. By default every cluster."),
  from: moment.describe("Such as 2027-11-26T00:00, in `timezone` unless it has an offset. By default now."),
  until: moment.describe("Like `from`, or a duration such as 2h. By default until it is thawed."),
  timezone: z.string().max(64).optional().describe("An IANA time zone. By default UTC."),
});
export type FreezeRequest = z.infer<typeof FreezeRequest>;
